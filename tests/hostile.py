"""Titles that must stay text wherever they go."""

TITLES = [
    '=HYPERLINK("http://example.invalid","Quince harvest")',
    '<script>alert("zebra")</script> & "]) --> x[`%%{init}%% $$y$$ #35; fa:fa-bomb',
    "+1 walrus\0 \x1b[2J\ufffe ]]> \u2028 counted",
    "\t@cmd|' /C calc'!A0 yak",
]
