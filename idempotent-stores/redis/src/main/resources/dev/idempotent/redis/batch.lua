-- Runs a batch of operations, one for each of KEYS, and answers each on its own.
--
-- ARGV[1]       a letter that asks for a report on the server, then an operation and its options for each key
-- ARGV[2i]      the record that operation i would write; it names the attempt
-- ARGV[2i + 1]  how long that record lives, in milliseconds
--
-- A record is: version (1 byte), state (1), owner (16), fingerprint (16), and then
--   R  running: '!' if somebody waits for it, else '.'; then its ttl in decimal. It lives for lease + ttl,
--      so its lease has lapsed once no more than ttl is left.
--   D  done: the result.      I  an issued token.      S  a spent token.

local call, sub, byte = redis.call, string.sub, string.byte
local RUNNING, DONE, ISSUED, SPENT, WATCHED = byte('RDIS!', 1, 5)
local TAKE_OVER, FENCE, NOTIFY = 1, 2, 4
local ANYBODY = string.rep('\0', 16)
local LARGE = 32768
local plan = ARGV[1]

-- One read serves the batch. A key can come twice in it, so what the batch writes is kept here.
local written = {}

local function put(key, record, ...)
  call('SET', key, record, ...)
  written[key] = record
end

local function sameOwner(a, b) return sub(a, 3, 18) == sub(b, 3, 18) end
local function sameFingerprint(a, b) return sub(a, 19, 34) == sub(b, 19, 34) end
local function owns(mine, record, state) return record and byte(record, 2) == state and sameOwner(mine, record) end
local function lapsed(key, record) return call('PTTL', key) <= tonumber(sub(record, 36)) end

local function announce(key, record)
  if record and byte(record, 2) == RUNNING and byte(record, 35) == WATCHED then
    redis.pcall('PUBLISH', 'idempotent:ended', key)
  end
end

local function describe(key, record)
  if not record then return 'N' end
  local state = byte(record, 2)
  if state == RUNNING then return (lapsed(key, record) and 'U' or 'R') .. sub(record, 19, 34) end
  if state == ISSUED then return 'N' end
  -- The client asks again on another connection, where the result holds nobody up.
  if #record > LARGE and #KEYS > 1 then return 'L' end
  return record
end

local function remove(key, record)
  if not record then return 'N' end
  call('DEL', key)
  written[key] = false
  announce(key, record)
  return 'Y'
end

local operations = {}

-- Claim. A resent claim writes again, so that the WAIT which follows it covers the write.
operations[byte('c')] = function(key, record, mine, life, options)
  if record then
    if byte(record, 2) ~= RUNNING then return describe(key, record) end
    if not (sameOwner(mine, record)
        or bit.band(options, TAKE_OVER) ~= 0 and sameFingerprint(mine, record) and lapsed(key, record)) then
      if bit.band(options, NOTIFY) ~= 0 and byte(record, 35) ~= WATCHED then
        put(key, sub(record, 1, 34) .. '!' .. sub(record, 36), 'KEEPTTL')
      end
      return describe(key, record)
    end
  end
  put(key, mine, 'PX', life)
  if bit.band(options, FENCE) == 0 then return 'A' end
  local now = call('TIME')
  return 'A' .. now[1] .. sub('00000' .. now[2], -6)
end

-- Renew. PEXPIRE works on a full Redis, where SET does not.
operations[byte('r')] = function(key, record, mine, life)
  if not owns(mine, record, RUNNING) then return 'N' end
  call('PEXPIRE', key, life)
  return 'Y'
end

-- Complete.
operations[byte('d')] = function(key, record, mine, life)
  if record and not sameOwner(mine, record) then return 'N' end
  put(key, mine, 'PX', life)
  announce(key, record)
  return 'Y'
end

-- Release.
operations[byte('x')] = function(key, record, mine)
  return owns(mine, record, RUNNING) and remove(key, record) or 'N'
end

operations[byte('f')] = describe
operations[byte('X')] = remove

-- Issue a token.
operations[byte('i')] = function(key, record, mine, life)
  if record then return 'N' end
  put(key, mine, 'PX', life)
  return 'Y'
end

-- Spend a token: get it, and delete it by writing the attempt's mark over it. A separate DEL would lose the token
-- while Cluster moves its slot, because a key that is missing there may not be written again.
operations[byte('s')] = function(key, record, mine)
  if not record or sub(record, 19, 34) ~= ANYBODY and not sameFingerprint(mine, record) then return 'N' end
  if byte(record, 2) ~= ISSUED and not owns(mine, record, SPENT) then return describe(key, record) end
  put(key, sub(mine, 1, 18) .. sub(record, 19, 34), 'KEEPTTL')
  return 'A'
end

-- Give a token back.
operations[byte('b')] = function(key, record, mine)
  if not owns(mine, record, SPENT) then return 'N' end
  put(key, '\1I' .. ANYBODY .. sub(record, 19, 34), 'KEEPTTL')
  return 'Y'
end

-- The report is: replicas in step, whether Sentinel watches this server, and its replication id.
local report = ''
local wanted = sub(plan, 1, 1)
if wanted == 'E' or wanted == 'B' then
  local memory = call('INFO', 'memory')
  local policy = string.match(memory, 'maxmemory_policy:(%S+)')
  if policy and policy ~= 'noeviction' and string.match(memory, '\nmaxmemory:(%d+)') ~= '0' then
    return redis.error_reply('EVICTS ' .. policy)
  end
end
if wanted == 'R' or wanted == 'B' then
  local replication = call('INFO', 'replication')
  local _, replicas = string.gsub(replication, 'state=online', '')
  local sentinels = redis.pcall('PUBSUB', 'NUMSUB', '__sentinel__:hello')[2] or 0
  report = replicas .. ' ' .. sentinels .. ' ' .. (string.match(replication, 'master_replid:(%x+)') or '-')
end

local records = call('MGET', unpack(KEYS))
local replies = {report}
for i = 1, #KEYS do
  local key = KEYS[i]
  local record = written[key]
  if record == nil then record = records[i] end
  local ok, reply = false, 'The record has a format that this version cannot read'
  if not record or byte(record, 1) == 1 then
    local operation, options = byte(plan, 2 * i, 2 * i + 1)
    ok, reply = pcall(operations[operation], key, record, ARGV[2 * i], ARGV[2 * i + 1], options)
  end
  replies[i + 1] = ok and reply or '!' .. (type(reply) == 'table' and reply.err or reply)
end
return replies
