-- For wrk: sends the requests of a file in turn, and counts the answers that lack the expected text.
local threads, requests, expected = {}, {}, nil
local sent = 0
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for each in io.open(arguments[1], "rb"):read("*a"):gmatch("%Z+") do
    table.insert(requests, each)
  end
  expected = arguments[2]
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function response(_, _, body)
  local start = body:sub(1, 2000)
  if not start:find(expected, 1, true) or start:find("Bad argument", 1, true) then
    wrong = wrong + 1
  end
end

function done(summary)
  io.write(string.format("\n%d %d %d\n", summary.requests, summary.duration, threads[1]:get("wrong")))
end
