-- Runs a batch of operations, one for each of KEYS, and answers each on its own. The last reply is the report.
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
--
-- There are no functions: Lua makes them anew on every run, which costs more than an operation does.

local call, sub, byte, keys, arguments = redis.call, string.sub, string.byte, KEYS, ARGV
local CLAIM, RENEW, COMPLETE, RELEASE, FIND, REMOVE, ISSUE, SPEND, RESTORE = 1, 2, 3, 4, 5, 6, 7, 8, 9
local TAKE_OVER, FENCE, NOTIFY = 1, 2, 4
local RUNNING, DONE, ISSUED, SPENT, WATCHED = byte('RDIS!', 1, 5)
local ANYBODY = '\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'
local LARGE = 32768
local plan, count = arguments[1], #keys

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

-- One read serves the batch, and each reply takes the place of what was read.
local replies = call('MGET', unpack(keys))
-- A key can come twice, so what the batch writes is kept here.
local written = {}

for i = 1, count do
  local key, mine = keys[i], arguments[i + 1]
  local operation, options, life = byte(plan, 3 * i - 1, 3 * i + 1)
  life = arguments[count + 2 + life]
  local record = written[key]
  if record == nil then record = replies[i] end

  local format, state, owned, lapsed
  if record then
    format, state = byte(record, 1, 2)
    owned = (state ~= DONE or operation == COMPLETE) and sub(record, 3, 18) == sub(mine, 3, 18)
    lapsed = state == RUNNING and not owned and call('PTTL', key) <= (tonumber(sub(record, 36)) or 0)
  end

  -- Decide. No reply means "say what is there". A change is a record to write, or false to delete.
  local reply, change
  if record and format ~= 1 then
    reply = '!The record has a format that this version cannot read'
  elseif operation == CLAIM then
    -- A resent claim writes again, so that the WAIT which follows it covers the write.
    if not record or state == RUNNING and owned
        or lapsed and bit.band(options, TAKE_OVER) ~= 0 and sub(record, 19, 34) == sub(mine, 19, 34) then
      reply, change = 'A', mine
      if options ~= 0 and bit.band(options, FENCE) ~= 0 then
        local now = call('TIME')
        reply = 'A' .. now[1] .. sub('00000' .. now[2], -6)
      end
    elseif state == RUNNING and bit.band(options, NOTIFY) ~= 0 and byte(record, 35) ~= WATCHED then
      change, life = sub(record, 1, 34) .. '!' .. sub(record, 36), nil
    end
  elseif operation == COMPLETE then
    if not record or owned then reply, change = 'Y', mine else reply = 'N' end
  elseif operation == RELEASE then
    if state == RUNNING and owned then reply, change = 'Y', false else reply = 'N' end
  elseif operation == ISSUE then
    if not record then reply, change = 'Y', mine else reply = 'N' end
  elseif operation == SPEND then
    -- Gets the token, and deletes it by writing the attempt's mark over it. A separate DEL would lose the token
    -- while Cluster moves its slot, because a key that is missing there may not be written again.
    local holder = record and sub(record, 19, 34)
    if holder ~= ANYBODY and holder ~= sub(mine, 19, 34) then
      reply = 'N'
    elseif state == ISSUED or state == SPENT and owned then
      reply, change, life = 'A', sub(mine, 1, 18) .. holder, nil
    end
  elseif operation == RESTORE then
    reply = 'N'
    if state == SPENT and owned then reply, change, life = 'Y', '\1I' .. ANYBODY .. sub(record, 19, 34), nil end
  elseif operation == RENEW then
    -- PEXPIRE works on a full Redis, where SET does not.
    local result = state == RUNNING and owned and redis.pcall('PEXPIRE', key, life)
    reply = not result and 'N' or type(result) == 'table' and '!' .. result.err or 'Y'
  elseif operation == REMOVE then
    if record then reply, change = 'Y', false else reply = 'N' end
  end

  -- Write. A refused write is the reply of its own operation, and the batch goes on.
  if change ~= nil then
    local result
    if not change then result = redis.pcall('DEL', key)
    elseif life then result = redis.pcall('SET', key, change, 'PX', life)
    else result = redis.pcall('SET', key, change, 'KEEPTTL') end
    if type(result) == 'table' and result.err then
      reply = '!' .. result.err
    else
      written[key] = change
      if state == RUNNING and operation ~= CLAIM and byte(record, 35) == WATCHED then
        redis.pcall('PUBLISH', 'idempotent:ended', key)
      end
    end
  end

  -- Answer. On 'L' the client asks again on another connection, where a large result holds nobody up.
  replies[i] = reply
      or (not record or state == ISSUED) and 'N'
      or state == RUNNING and (lapsed and 'U' or 'R') .. sub(record, 19, 34)
      or #record > LARGE and count > 1 and 'L'
      or record
end

replies[count + 1] = report
return replies
