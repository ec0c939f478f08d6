-- One worker's turn, as one atomic step: its commits, its lease, and its share of the shards.
-- KEYS[1] is the job's key prefix. The updates follow the six fixed arguments, five values each.
local prefix = KEYS[1]
local turn, me, label = ARGV[1], ARGV[2], ARGV[3]
local lease, max_pages, max_per_host = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local SHARDS = 256
local counts, workers, labels, free = prefix .. 'counts', prefix .. 'workers', prefix .. 'labels', prefix .. 'free'
local mine = prefix .. 'held:' .. me

-- The fence. A worker's name is new for each lease, so one that was dismissed can commit nothing more.
if turn == 'work' and not redis.call('ZSCORE', workers, me) then
  return false
end

local added = {}
local function add(name, amount)
  added[name] = (added[name] or 0) + amount
end

local function count(name)
  return tonumber(redis.call('HGET', counts, name) or 0) + (added[name] or 0)
end

-- Hosts take shards in turn, which spreads even a few hosts evenly.
local shards = {}
local function shard_of(host)
  local shard = shards[host] or redis.call('HGET', prefix .. 'hosts', host)
  if not shard then
    local number = count('hosts')
    add('hosts', 1)
    shard = tostring(number % SHARDS)
    redis.call('HSET', prefix .. 'hosts', host, shard)
    if number < SHARDS then
      redis.call('SADD', free, shard)
    end
  end
  shards[host] = shard
  return shard
end

local function enqueue(host, task, is_known)
  redis.call('XADD', prefix .. 'queue:' .. shard_of(host), '*', is_known and 'known' or 'new', task)
  add('pending', 1)
end

local function over_budget(host)
  if max_pages > 0 and count('admitted') >= max_pages then
    return 'max_pages'
  elseif max_per_host > 0 and tonumber(redis.call('HGET', prefix .. 'spent', host) or 0) >= max_per_host then
    return 'max_pages_per_host'
  end
end

local seen = prefix .. 'seen'
local updates = {}

-- `kind` is page, range (an ID of an open range) or errand (a task with no record).
function updates.queue(key, host, task, kind)
  if kind == 'range' and redis.call('SADD', seen, 'range' .. key) == 0 then
    return
  end
  if key ~= '' and redis.call('SADD', seen, key) == 0 then
    return kind == 'range' and enqueue(host, task, true)
  end
  local budget = over_budget(host)
  if budget then
    return kind ~= 'errand' and add('passed:' .. budget, 1)
  end
  if kind ~= 'errand' then
    add('admitted', 1)
    if max_per_host > 0 then
      redis.call('HINCRBY', prefix .. 'spent', host, 1)
    end
  end
  enqueue(host, task, false)
end

function updates.move(key, host, task)
  enqueue(host, task, redis.call('SISMEMBER', seen, key) == 1)
end

function updates.finish(shard, entry)
  add('pending', -redis.call('XDEL', prefix .. 'queue:' .. shard, entry))
  redis.call('HDEL', prefix .. 'notes:' .. shard, entry)
end

function updates.record(reason, record)
  redis.call('RPUSH', prefix .. 'records', record)
  add('record:' .. reason, 1)
end

function updates.row(detail_key, row)
  redis.call('RPUSH', prefix .. 'rows', detail_key .. row)
end

function updates.detail(key, result)
  redis.call('HSET', prefix .. 'details', key, result)
end

-- What a shard's next owner must know.
function updates.note(host, name, value)
  redis.call('HSET', prefix .. 'notes:' .. shard_of(host), name, value)
end

-- What every worker must know, after the name of the one that tells it.
function updates.announce(change)
  redis.call('RPUSH', prefix .. 'news', me .. change)
end

function updates.count(name, amount)
  add(name, tonumber(amount))
end

function updates.release(shard)
  redis.call('SMOVE', mine, free, shard)
end

function updates.dismiss(worker)
  redis.call('SUNIONSTORE', free, free, prefix .. 'held:' .. worker)
  redis.call('DEL', prefix .. 'held:' .. worker)
  redis.call('ZREM', workers, worker)
  redis.call('HDEL', labels, worker)
end

for at = 7, #ARGV, 5 do
  updates[ARGV[at]](ARGV[at + 1], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4])
end
for name, amount in pairs(added) do
  redis.call('HINCRBY', counts, name, amount)
end
added = {}

local gained, surplus = {}, 0
if turn == 'join' then
  redis.call('HSET', labels, me, label)
end
if redis.call('HEXISTS', labels, me) == 1 then
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  redis.call('ZADD', workers, now + lease, me)
  for _, expired in ipairs(redis.call('ZRANGEBYSCORE', workers, '-inf', now)) do
    updates.dismiss(expired)
  end
  surplus = redis.call('SCARD', mine) - math.ceil(math.min(count('hosts'), SHARDS) / redis.call('ZCARD', workers))
  if surplus < 0 then
    for _, shard in ipairs(redis.call('SPOP', free, -surplus)) do
      redis.call('SADD', mine, shard)
      local was_held = redis.call('SADD', prefix .. 'used', shard) == 0
      table.insert(gained, { shard, was_held and 1 or 0 })
    end
  end
end
return { gained, math.max(surplus, 0), redis.call('HGETALL', counts) }
