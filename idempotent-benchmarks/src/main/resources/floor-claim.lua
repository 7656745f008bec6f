local record = redis.call('GET', KEYS[1])
if not record then redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return record
