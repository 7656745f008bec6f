-- Arguments: the prefix of the keys, how many distinct keys (0 for a new one each time), and the body's file.
local prefix, distinct, head, tail
local count = 0

function init(args)
  prefix, distinct = args[1], tonumber(args[2])
  local whole = wrk.format('POST', nil, {['Content-Type'] = 'application/json', ['Idempotency-Key'] = '@KEY@'}, io.open(args[3]):read('*a'))
  local from, to = whole:find('@KEY@', 1, true)
  head, tail = whole:sub(1, from - 1) .. prefix, whole:sub(to + 1)
end

function request()
  count = count + 1
  return head .. (distinct > 0 and count % distinct or count) .. tail
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('RESULT %d %d %d %d %d', summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), errors.status + errors.connect + errors.read + errors.write + errors.timeout))
end
