"""What Redis must do in one step or one round trip, in Lua."""

from collections.abc import Iterable

from msgspec import msgpack

# A script's last two arguments, from `joined`, as the table `args`.
_ARGS = """
local args, joined, start = cmsgpack.unpack(ARGV[#ARGV - 1]), ARGV[#ARGV], 1
for at, length in ipairs(args) do args[at], start = joined:sub(start, start + length - 1), start + length end
"""

# The blocks whose last rows lie in a range, and the one after them, which may start in it; see `redis_rows`.
BLOCKS_BETWEEN = """#!lua flags=no-writes
local found = redis.call('ZRANGEBYLEX', KEYS[1], ARGV[1], '(' .. ARGV[2], 'LIMIT', '0', ARGV[3])
if #found < tonumber(ARGV[3]) then
  found[#found + 1] = redis.call('ZRANGEBYLEX', KEYS[1], '[' .. ARGV[2], '+', 'LIMIT', '0', '1')[1]
end
return found
"""

# The rows are sorted, so if two are in one block, those between them need no look-up.
BLOCKS_FOR = """#!lua flags=no-writes
local last = redis.call('ZRANGE', KEYS[1], '-1', '-1')[1]
if not last then return {} end
local rows = {}
for row in ARGV[1]:gmatch('%Z+') do rows[#rows + 1] = row end
local function block_for(at)
  return redis.call('ZRANGEBYLEX', KEYS[1], '[' .. rows[at], '+', 'LIMIT', '0', '1')[1] or last
end
local found = {block_for(1)}
local function add_up_to(low, high, block)
  if block == found[#found] then return end
  if high > low + 1 then
    local middle = math.floor((low + high) / 2)
    add_up_to(low, middle, block_for(middle))
    add_up_to(middle, high, block)
  else
    found[#found + 1] = block
  end
end
add_up_to(1, #rows, block_for(#rows))
return found
"""

# The buckets of `redis_records`, by linear hashing: as a kind grows, its buckets are divided one by one, in
# order. A bucket holds 40 records on average, and so stays within even 128 hash-max-listpack-entries.
# A record longer than hash-max-listpack-value is in its kind's own hash, and no record is in both.
_BUCKETS = """
local function buckets_of(kind)
  local count = tonumber(redis.call('HGET', kind .. ':buckets', 'count') or 1)
  local round = 1
  while 2 * round <= count do round = 2 * round end
  return count, round
end
local sha1hex, tonumber = redis.sha1hex, tonumber
local function bucket_of(key, count, round)
  local bucket = tonumber(sha1hex(key):sub(1, 7), 16) % (2 * round)
  return bucket < count and bucket or bucket - round
end
local function names_of(kind)
  return setmetatable({}, {__index = function(names, bucket)
    names[bucket] = kind .. ':' .. bucket
    return names[bucket]
  end})
end
"""
GET_BUCKETED = f"""#!lua flags=no-writes{_ARGS}{_BUCKETS}
local found, names, call = {{}}, names_of(KEYS[1]), redis.call
local count, round = buckets_of(KEYS[1])
for at, key in ipairs(args) do
  found[at] = call('HGET', names[bucket_of(key, count, round)], key) or call('HGET', KEYS[1], key)
end
return found
"""
# The bucket to go on from, or 0 after the last, and then the keys and values of a few.
READ_BUCKETS = f"""#!lua flags=no-writes{_BUCKETS}
local first, count = tonumber(ARGV[1]), buckets_of(KEYS[1])
local found = {{first + 6 < count and first + 6 or 0}}
for bucket = first, first + 5 do
  for _, it in ipairs(redis.call('HGETALL', KEYS[1] .. ':' .. bucket)) do found[#found + 1] = it end
end
return found
"""

# Two verbs of our own. They take a kind's hash and then what HSET and HDEL take, and use its buckets.
PUT, DELETE = "put", "delete"
# Runs commands, each given as its length and then its words.
_RUN = f"""{_ARGS}{_BUCKETS}
local function write_bucketed(kind, verb, from, to)
  local count, round = buckets_of(kind)
  local names, call, gained, leaving = names_of(kind), redis.call, 0, {{}}
  for at = from, to, verb == 'put' and 2 or 1 do
    local key, value = args[at], verb == 'put' and args[at + 1]
    local bucket = names[bucket_of(key, count, round)]
    if value and #key <= 64 and #value <= 64 then
      if call('HSET', bucket, key, value) == 1 then gained, leaving[#leaving + 1] = gained + 1, key end
    else
      gained = gained - call('HDEL', bucket, key)
      if value then call('HSET', kind, key, value) else leaving[#leaving + 1] = key end
    end
  end
  if #leaving > 0 then call('HDEL', kind, unpack(leaving)) end
  local records = call('HINCRBY', kind .. ':buckets', 'records', gained)
  while records > 40 * count do
    local divided, added = names[count - round], count
    count = count + 1
    local pairs, moved, keys = call('HGETALL', divided), {{}}, {{}}
    for at = 1, #pairs, 2 do
      if bucket_of(pairs[at], count, round) == added then
        keys[#keys + 1], moved[#moved + 1], moved[#moved + 2] = pairs[at], pairs[at], pairs[at + 1]
      end
    end
    if #keys > 0 then
      call('HSET', names[added], unpack(moved))
      call('HDEL', divided, unpack(keys))
    end
    if count == 2 * round then round = count end
    call('HSET', kind .. ':buckets', 'count', count)
  end
  return records
end
local at, reply = 1
while at <= #args do
  local verb, last = args[at + 1], at + args[at]
  if verb == 'put' or verb == 'delete' then
    reply = write_bucketed(args[at + 2], verb, at + 3, last)
  else
    reply = redis.call(unpack(args, at + 1, last))
  end
  at = last + 1
end
return reply
"""
RUN = f"#!lua flags=allow-oom{_RUN}"  # It is sent in a MULTI, which a full Redis refuses before it starts.

# A full Redis refuses whatever is in a MULTI, deletions too. These scripts it lets run to their end.
FORCE = f"""#!lua flags=allow-oom
if ARGV[1] ~= '' then
  local stored, journal = redis.call('GET', KEYS[1]) or '', redis.call('GET', KEYS[2]) or ''
  local head = stored == '' and {{revision = 0, epoch = 0}} or cjson.decode(stored)
  if ARGV[1] ~= string.format('%d %d %s', head.revision, head.epoch, journal) then return false end
end{_RUN}"""

# Makes a format 1 head, which is a hash, into the string that says that its forest is to be upgraded.
CONVERT_HEAD = """#!lua flags=allow-oom
if redis.call('TYPE', KEYS[1]).ok == 'hash' then
  local old = redis.call('HMGET', KEYS[1], 'revision', 'epoch', 'seq')
  local head = '{"revision":%s,"epoch":%s,"seq":%s,"format":1}'
  redis.call('SET', KEYS[1], head:format(old[1] or 0, old[2] or 0, old[3] or 0))
end
return redis.call('GET', KEYS[1])
"""

# The keys: the log, its rewritten draft, the head. The arguments: the draft's length and end, and the epoch.
SWAP_LOG = """#!lua flags=allow-oom
if cjson.decode(redis.call('GET', KEYS[3])).epoch ~= tonumber(ARGV[3]) then return 'lost' end
if redis.call('XLEN', KEYS[2]) ~= tonumber(ARGV[1]) then return 'lost' end
if redis.call('XRANGE', KEYS[1], ARGV[2] + 1, '+', 'COUNT', 1)[1] then return 'behind' end
local first = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1]
if first then redis.call('XTRIM', KEYS[2], 'MINID', first[1]) end
redis.call('UNLINK', KEYS[1])
redis.call('RENAME', KEYS[2], KEYS[1])
redis.call('PERSIST', KEYS[1])
return 'done'
"""

# The keys: the notes' values, their expiries, and their keys in order.
_NOTES = """#!lua flags=allow-oom
local function drop(key)
  redis.call('HDEL', KEYS[1], key)
  redis.call('ZREM', KEYS[2], key)
  redis.call('ZREM', KEYS[3], key)
end
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, now)) do drop(key) end
"""
READ_NOTE = f"{_NOTES} return redis.call('HGET', KEYS[1], ARGV[1])"
READ_NOTES = f"""{_NOTES}
local found = {{}}
for _, key in ipairs(redis.call('ZRANGEBYLEX', KEYS[3], '[' .. ARGV[1], '(' .. ARGV[1] .. '\\255')) do
  table.insert(found, key)
  table.insert(found, redis.call('HGET', KEYS[1], key))
end
return found
"""
# The arguments: key, seconds, the new value, and those that it may replace. A value is '=…', or '' for none.
PUT_NOTE = f"""{_NOTES}
local key, old = ARGV[1], redis.call('HGET', KEYS[1], ARGV[1])
local allowed = #ARGV == 3
for at = 4, #ARGV do allowed = allowed or ARGV[at] == (old and '=' .. old or '') end
if not allowed then return 0 end
drop(key)
if ARGV[3] ~= '' then
  redis.call('HSET', KEYS[1], key, ARGV[3]:sub(2))
  redis.call('ZADD', KEYS[3], 0, key)
  if ARGV[2] ~= '0' then redis.call('ZADD', KEYS[2], now + ARGV[2], key) end
end
return 1
"""


def joined(arguments: Iterable[str | bytes | int]) -> tuple[bytes, bytes]:
    """Many arguments as two: their lengths and their bytes. The client takes long over each one it sends."""
    parts = [it if isinstance(it, bytes) else str(it).encode() for it in arguments]
    return msgpack.encode(list(map(len, parts))), b"".join(parts)
