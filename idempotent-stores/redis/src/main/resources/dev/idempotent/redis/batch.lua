-- Runs a batch of operations, one for each of KEYS, and answers each on its own.
--
-- ARGV[1]      a letter that asks for a report on the server; then three bytes for each key: the operation, its
--              options, and which of the lifetimes it uses
-- ARGV[1 + i]  the record that operation i would write; it names the attempt
-- the rest     the distinct lifetimes, in milliseconds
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
local keys, arguments = KEYS, ARGV
local plan, count = arguments[1], #keys

-- One read serves the batch. A key can come twice in it, so what the batch writes is kept here.
local written = {}

local function put(key, record, life)
  if life then call('SET', key, record, 'PX', life) else call('SET', key, record, 'KEEPTTL') end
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
  if #record > LARGE and count > 1 then return 'L' end
  return record
end

local function remove(key, record)
  if not record then return 'N' end
  call('DEL', key)
  written[key] = false
  announce(key, record)
  return 'Y'
end

-- A resent claim writes again, so that the WAIT which follows it covers the write.
local function claim(key, record, mine, life, options)
  if record then
    if byte(record, 2) ~= RUNNING then return describe(key, record) end
    if not (sameOwner(mine, record)
        or bit.band(options, TAKE_OVER) ~= 0 and sameFingerprint(mine, record) and lapsed(key, record)) then
      if bit.band(options, NOTIFY) ~= 0 and byte(record, 35) ~= WATCHED then
        put(key, sub(record, 1, 34) .. '!' .. sub(record, 36))
      end
      return describe(key, record)
    end
  end
  put(key, mine, life)
  if options == 0 or bit.band(options, FENCE) == 0 then return 'A' end
  local now = call('TIME')
  return 'A' .. now[1] .. sub('00000' .. now[2], -6)
end

-- PEXPIRE works on a full Redis, where SET does not.
local function renew(key, record, mine, life)
  if not owns(mine, record, RUNNING) then return 'N' end
  call('PEXPIRE', key, life)
  return 'Y'
end

local function complete(key, record, mine, life)
  if record and not sameOwner(mine, record) then return 'N' end
  put(key, mine, life)
  announce(key, record)
  return 'Y'
end

local function release(key, record, mine)
  return owns(mine, record, RUNNING) and remove(key, record) or 'N'
end

local function issue(key, record, mine, life)
  if record then return 'N' end
  put(key, mine, life)
  return 'Y'
end

-- Gets the token, and deletes it by writing the attempt's mark over it. A separate DEL would lose the token
-- while Cluster moves its slot, because a key that is missing there may not be written again.
local function spend(key, record, mine)
  if not record or sub(record, 19, 34) ~= ANYBODY and not sameFingerprint(mine, record) then return 'N' end
  if byte(record, 2) ~= ISSUED and not owns(mine, record, SPENT) then return describe(key, record) end
  put(key, sub(mine, 1, 18) .. sub(record, 19, 34))
  return 'A'
end

local function restore(key, record, mine)
  if not owns(mine, record, SPENT) then return 'N' end
  put(key, '\1I' .. ANYBODY .. sub(record, 19, 34))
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

local operations = {claim, renew, complete, release, describe, remove, issue, spend, restore}
local records = call('MGET', unpack(keys))
local replies = {report}

local function runFrom(first)
  for i = first, count do
    local key = keys[i]
    local record = written[key]
    if record == nil then record = records[i] end
    if record and byte(record) ~= 1 then error('The record has a format that this version cannot read', 0) end
    local operation, options, life = byte(plan, 3 * i - 1, 3 * i + 1)
    replies[i + 1] = operations[operation](key, record, arguments[i + 1], arguments[count + 2 + life], options)
  end
end

-- An error is the reply of the operation that raised it, and the batch goes on.
while #replies <= count do
  local ok, failure = pcall(runFrom, #replies)
  if not ok then replies[#replies + 1] = '!' .. (type(failure) == 'table' and failure.err or failure) end
end
return replies
