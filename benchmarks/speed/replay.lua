-- Sends the NUL-separated requests of a file in turn. Arguments: the file, and a pause in ms.
local requests, turn = {}, 0

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for text in file:read("*a"):gmatch("%Z+") do requests[#requests + 1] = text end
  file:close()
  local pause = tonumber(args[2])
  if pause > 0 then delay = function() return pause end end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format("[%d, %d, %d, %d, %d, %d]\n", summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99), latency.max))
end
