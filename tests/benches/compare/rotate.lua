-- Rotates over the paths in the file named by the first argument, with a pause of as many
-- milliseconds as the second says.
-- It has no `response` hook, which would slow wrk and so flatter the slower server.

local requests, last = {}, 0

function init(args)
  for path in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("GET", path)
  end
  local pause = tonumber(args[2])
  if pause > 0 then
    delay = function() return pause end
  end
end

function request()
  last = last % #requests + 1
  return requests[last]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  io.write(string.format("%d %d %d %d\n", summary.requests, summary.duration, failed, latency:percentile(99)))
end
