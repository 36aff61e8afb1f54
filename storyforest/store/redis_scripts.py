"""What Redis must do in one step or one round trip, in Lua."""

SEEK = """#!lua flags=no-writes
local found = {}
for at, prefix in ipairs(ARGV) do
  local from, to = '[' .. prefix, '(' .. prefix .. '\\255'
  found[at] = redis.call('ZRANGEBYLEX', KEYS[1], from, to, 'LIMIT', '0', '1')[1] or false
end
return found
"""

# A full Redis refuses whatever is in a MULTI, deletions too. These scripts it lets run to their end.
FORCE = """#!lua flags=allow-oom
if ARGV[1] ~= '' then
  local stored, journal = redis.call('GET', KEYS[1]) or '', redis.call('GET', KEYS[2]) or ''
  local head = stored == '' and {revision = 0, epoch = 0} or cjson.decode(stored)
  if ARGV[1] ~= string.format('%d %d %s', head.revision, head.epoch, journal) then return false end
end
local at, reply = 2
while at <= #ARGV do
  reply = redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return reply
"""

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
