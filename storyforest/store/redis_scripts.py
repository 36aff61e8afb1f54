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
local head = redis.call('HMGET', KEYS[1], 'revision', 'epoch')
local stands = (head[1] or 0) .. ' ' .. (head[2] or 0) .. ' ' .. (redis.call('GET', KEYS[2]) or '')
if ARGV[1] ~= '' and ARGV[1] ~= stands then return false end
local at, reply = 2
while at <= #ARGV do
  reply = redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return reply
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
