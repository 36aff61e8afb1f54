"""What `identities` knows before it reads any news. A language model wrote these tables.

In PEOPLE and ORGANISATIONS an entry's first name is the one shown, and gives the id: never change it.
A surname is listed only where the news has meant one person by it.
"""

PEOPLE = """
Barack Obama/Obama/奥巴马/欧巴马/巴拉克·奥巴马/贝拉克·奥巴马, Michelle Obama/米歇尔·奥巴马,
Joe Biden/Biden/Joseph Biden/拜登/乔·拜登, Jill Biden/吉尔·拜登, Hunter Biden/亨特·拜登,
Donald Trump/Trump/Donald J. Trump/特朗普/川普/唐纳德·特朗普, Donald Trump Jr./Trump Jr./小唐纳德·特朗普,
Melania Trump/梅拉尼娅, Ivanka Trump/伊万卡, Hillary Clinton/Hillary Rodham Clinton/希拉里,
Bill Clinton/比尔·克林顿, George W. Bush/小布什, Ronald Reagan/Reagan/里根, Kamala Harris/卡玛拉·哈里斯,
Mike Pence/Pence/彭斯, Nancy Pelosi/Pelosi/佩洛西/南希·佩洛西, Paul Pelosi/保罗·佩洛西,
Mike Pompeo/Pompeo/蓬佩奥, Antony Blinken/Blinken/布林肯, Janet Yellen/Yellen/耶伦,
Jerome Powell/杰罗姆·鲍威尔, Alan Greenspan/Greenspan/格林斯潘, Paul Volcker/Volcker/沃尔克,
Ben Bernanke/Bernanke/伯南克, Bernie Sanders/伯尼·桑德斯, Mitch McConnell/麦康奈尔,
Kevin McCarthy/凯文·麦卡锡, Ron DeSantis/DeSantis/德桑蒂斯, Anthony Fauci/Fauci/福奇,
Henry Kissinger/Kissinger/基辛格, Mitt Romney/Romney/罗姆尼, Xi Jinping/习近平, Li Keqiang/李克强,
Hu Jintao/胡锦涛, Wang Yi/王毅, Hua Chunying/华春莹, Wang Wenbin/汪文斌, Zhao Lijian/赵立坚,
Tsai Ing-wen/蔡英文, Lai Ching-te/赖清德, Ma Ying-jeou/马英九, Carrie Lam/林郑月娥,
Vladimir Putin/Putin/普京/普丁/弗拉基米尔·普京, Sergey Lavrov/Sergei Lavrov/Lavrov/拉夫罗夫,
Dmitry Peskov/Peskov/佩斯科夫, Dmitry Medvedev/德米特里·梅德韦杰夫, Alexei Navalny/Navalny/纳瓦利内,
Yevgeny Prigozhin/Prigozhin/普里戈任, Mikhail Gorbachev/Gorbachev/戈尔巴乔夫,
Volodymyr Zelensky/Volodymyr Zelenskyy/Zelensky/Zelenskyy/Zelenskiy/泽连斯基,
Alexander Lukashenko/Lukashenko/卢卡申科, Emmanuel Macron/Macron/马克龙, Angela Merkel/Merkel/默克尔,
Olaf Scholz/朔尔茨, Boris Johnson/鲍里斯·约翰逊, Liz Truss/特拉斯, Rishi Sunak/Sunak/苏纳克,
Keir Starmer/Starmer/斯塔默, Theresa May/特雷莎·梅, Margaret Thatcher/撒切尔, Elizabeth II/伊丽莎白二世,
Charles III/查尔斯三世, Pope Francis/教皇方济各, Ursula von der Leyen/von der Leyen/冯德莱恩,
Silvio Berlusconi/Berlusconi/贝卢斯科尼, Giorgia Meloni/梅洛尼, Mario Draghi/Draghi/德拉吉,
Christine Lagarde/Lagarde/拉加德, Viktor Orbán/Orbán/欧尔班, Jens Stoltenberg/斯托尔滕贝格,
António Guterres/Guterres/古特雷斯/安东尼奥·古特雷斯, Recep Tayyip Erdoğan/Tayyip Erdoğan/Erdoğan/埃尔多安,
Benjamin Netanyahu/Netanyahu/内塔尼亚胡, Bashar al-Assad/巴沙尔·阿萨德, Ali Khamenei/Khamenei/哈梅内伊,
Hassan Rouhani/Rouhani/鲁哈尼, Narendra Modi/Modi/莫迪, Imran Khan/伊姆兰·汗,
Shinzo Abe/Abe Shinzo/安倍晋三/安倍, Fumio Kishida/Kishida/岸田文雄/岸田, Yoshihide Suga/菅义伟,
Kim Jong-un/金正恩, Moon Jae-in/文在寅, Yoon Suk-yeol/尹锡悦, Park Geun-hye/朴槿惠, Lee Jae-myung/李在明,
Rodrigo Duterte/Duterte/杜特尔特, Aung San Suu Kyi/Suu Kyi/昂山素季, Justin Trudeau/Trudeau/特鲁多,
Jacinda Ardern/Ardern/阿德恩, Jair Bolsonaro/Bolsonaro/博索纳罗,
Luiz Inácio Lula da Silva/Lula da Silva/Lula/卢拉, Nicolás Maduro/Maduro/马杜罗,
Elon Musk/Musk/马斯克/埃隆·马斯克, Bill Gates/比尔·盖茨, Jeff Bezos/Bezos/贝索斯,
Mark Zuckerberg/Zuckerberg/扎克伯格, Tim Cook/蒂姆·库克, Steve Jobs/乔布斯, Warren Buffett/Buffett/巴菲特,
Sam Altman/萨姆·奥尔特曼, Jack Ma/马云, Ren Zhengfei/任正非, Meng Wanzhou/孟晚舟,
Julian Assange/Assange/阿桑奇, Edward Snowden/Snowden/斯诺登, Lionel Messi/Messi/梅西,
Cristiano Ronaldo/C罗, LeBron James/勒布朗·詹姆斯, Kobe Bryant/科比·布莱恩特, Yao Ming/姚明,
Taylor Swift/泰勒·斯威夫特, Beyoncé/Beyoncé Knowles/碧昂丝, Justin Bieber/Bieber/贾斯汀·比伯,
Jackie Chan/成龙, Jay Chou/周杰伦
"""
ORGANISATIONS = """
United Nations/UN/联合国, UN Security Council/United Nations Security Council/联合国安理会/安理会,
European Union/EU/欧盟, European Commission/欧盟委员会, European Parliament/欧洲议会,
European Central Bank/ECB/欧洲央行, NATO/北约,
World Health Organization/World Health Organisation/WHO/世界卫生组织/世卫组织,
World Trade Organization/WTO/世界贸易组织/世贸组织, International Monetary Fund/IMF/国际货币基金组织,
World Bank/世界银行, OPEC/欧佩克, ASEAN/东盟, African Union/非盟,
OECD/Organisation for Economic Cooperation and Development/经合组织,
International Atomic Energy Agency/IAEA/国际原子能机构, International Criminal Court/国际刑事法院,
International Olympic Committee/IOC/国际奥委会, FIFA/国际足联, NBA/National Basketball Association,
NFL/National Football League,
Federal Reserve/Fed/Federal Reserve Board/US Federal Reserve/美联储/美国联邦储备委员会,
White House/白宫/美国白宫, Pentagon/US Department of Defense/五角大楼/美国国防部,
FBI/Federal Bureau of Investigation/美国联邦调查局, CIA/Central Intelligence Agency/中情局,
NASA/美国国家航空航天局/美国宇航局/美国航天局,
Food and Drug Administration/FDA/US Food and Drug Administration,
Centers for Disease Control and Prevention/CDC,
Securities and Exchange Commission/SEC/US Securities and Exchange Commission, Internal Revenue Service/IRS,
US House of Representatives/United States House of Representatives/美国众议院/美国国会众议院,
US Senate/United States Senate/美国参议院, US Congress/United States Congress/美国国会,
US Navy/United States Navy/美国海军, US Department of Justice/US Justice Department/美国司法部,
US Department of State/US State Department/美国国务院, Kremlin/克里姆林宫/克宫,
People's Bank of China/PBOC/中国人民银行, Bank of England/英格兰银行, Bank of Japan/日本央行,
New York Stock Exchange/NYSE/纽交所, Taliban/塔利班, Hamas/哈马斯, Hezbollah/真主党,
Islamic State/ISIS/ISIL/伊斯兰国, Al-Qaeda/Al-Qaida/基地组织, Houthis/Houthi/胡塞武装, Apple/苹果公司,
Google/谷歌, Microsoft/微软, Amazon/Amazon.com/亚马逊公司, Facebook/脸书, Twitter/推特,
Tesla/Tesla Motors/特斯拉, SpaceX/太空探索技术公司, OpenAI, Intel/英特尔, Nvidia/英伟达, Qualcomm/高通公司,
IBM/International Business Machines, Oracle/甲骨文公司, Netflix/奈飞, Disney/Walt Disney/迪士尼,
Boeing/波音, Airbus/空客, General Motors/GM/通用汽车, Ford/Ford Motor/福特汽车, Toyota/Toyota Motor/丰田,
Honda/Honda Motor/本田汽车, BMW/宝马, Volkswagen/VW/大众汽车, General Electric/GE/通用电气, Siemens/西门子,
Samsung/Samsung Electronics/三星电子, Sony/索尼, Nokia/诺基亚, Vodafone/沃达丰, Mozilla, Yahoo/雅虎,
Uber/优步, Spotify, YouTube, Instagram, BlackBerry, Lenovo/联想集团, Huawei/华为, Xiaomi/小米公司/小米集团,
Alibaba/Alibaba Group/阿里巴巴, Tencent/腾讯, Baidu/百度, ByteDance/字节跳动, TikTok, Ant Group/蚂蚁集团,
Evergrande/China Evergrande/恒大/恒大集团/中国恒大, BYD/比亚迪, TSMC/台积电, Foxconn/富士康, Pfizer/辉瑞,
AstraZeneca/阿斯利康, Moderna/莫德纳, Sinopharm/国药集团, Walmart/Wal-Mart/Wal-Mart Stores/沃尔玛,
McDonald's/麦当劳, Starbucks/星巴克, Coca-Cola/可口可乐, Goldman Sachs/高盛,
JPMorgan Chase/JPMorgan/JP Morgan/摩根大通, Morgan Stanley/摩根士丹利, Citigroup/Citi/花旗集团,
Bank of America/美国银行, HSBC/汇丰, Moody's/Moody's Investors Service/穆迪,
ExxonMobil/Exxon Mobil/埃克森美孚, Gazprom/俄气, Saudi Aramco/Aramco/沙特阿美,
Tokyo Electric Power/TEPCO/东京电力公司/东京电力, Malaysia Airlines/马航/马来西亚航空, Reuters/路透社,
Associated Press/美联社, Agence France-Presse/AFP/法新社, Xinhua/新华社,
BBC/British Broadcasting Corporation/英国广播公司, CNN/美国有线电视新闻网, New York Times/纽约时报,
Washington Post/华盛顿邮报, Wall Street Journal/华尔街日报, Peking University/北京大学,
Tsinghua University/清华大学, Harvard University/Harvard/哈佛大学
"""
# Listed names that are plain words or other names too. They count only where the tagger found them.
DOUBTFUL = """
apple amazon oracle ford honda trump pence musk intel modi lula isis harvard pentagon reagan 安倍 里根 成龙
"""
TITLES = """
president vice premier chancellor minister secretary senator sen congressman congresswoman rep governor gov
mayor king queen prince princess pope mr mrs ms dr sir judge justice chairman chairwoman ceo leader
spokesman spokeswoman speaker lady elect gen lt col sgt capt officer sheriff detective actor actress singer
rapper professor prof rev ambassador coach
"""
CHINESE_TITLES = "总统 首相 总理 主席 外长 财长 国务卿 议长 发言人 秘书长 国王 女王 总裁 董事长 创始人"
LEGAL_FORMS = "inc incorporated corp corporation co company ltd limited plc llc lp ag sa nv gmbh"
# Words that make a name an organisation's. A name of these alone could be that of any country's.
INSTITUTION_WORDS = """
academy administration affairs agency agriculture air airlines airways armed army assembly association
attorney authority bank board bureau cabinet center centre central church city civil club coast college
commerce commission committee community congress conservative council county court defence defense
democratic democrats department development district economic education electric emergency energy exchange
federal finance fire force forces foreign foundation fund general government group guard health high
holdings home hospital house industries institute insurance interior international justice labor labour
league liberal medical military ministry motors municipal national navy news office organisation
organization parliament party people police post press public representatives republican republicans
research reserve royal school security senate service services social socialist society state stock supreme
systems team technologies times trade transport treasury union united university workers
"""
CHINESE_INSTITUTIONS = """
部 局 院 厅 署 委 会 党 军 队 社 网 报 台 政府 大学 中学 公司 集团 银行 中心 组织 警方 使馆 航空 汽车 俱乐部
交易所 研究所
"""
CHINESE_INSTITUTION_WORDS = """
人民 中级 高级 最高 地方 中央 国家 国务 联邦 外交 国防 公安 教育 财政 商务 卫生 健康 司法 内政 交通 运输
应急 管理 市场 监督 监管 建设 检察 法 医 委员 常务 代表 大 议 众 参 国 民主 共和 保守 执政 在野 反对 工 通讯
电视 广播 气象 上市 有限 责任 股份 科技 省 市 县 区 纪 监 住院 宣传 武装 消防 救援 新闻 办公 空 海 陆 安全
总 领 事 务 生态 环境 航天 民航 科学 理 央 行 关联 信息
"""
SURNAMES = """
smith johnson williams brown jones garcia miller davis rodriguez martinez hernandez lopez gonzalez wilson
anderson thomas taylor moore jackson martin lee perez thompson white harris sanchez clark lewis robinson
walker young allen wright scott torres nguyen hill flores green adams nelson baker hall rivera campbell
mitchell carter roberts phillips evans turner parker edwards collins stewart morris murphy cook rogers
morgan cooper peterson bailey reed kelly howard kim cox ward watson brooks wood james bennett gray hughes
price sanders myers ross foster powell clinton bush kennedy cameron spears wang li zhang liu chen yang huang
zhao wu zhou park choi singh kumar patel sharma khan ali ahmed mohammed hassan silva santos muller schmidt
rossi ivanov sato suzuki tanaka chavez newman sherman tyler
"""
CHINESE_SURNAMES = """
王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆
汪范廖贾夏韦傅邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵钱覃戴莫孔汤霍章翟洪鹿牟朴萧
"""
