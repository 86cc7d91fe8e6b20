-- Sets up the globals that Golly's scripts expect, and returns the function that runs a script's file.

local functions, quit, clock, golly_home, abort = ...
local loadfile, pairs, tostring, traceback, xpcall = loadfile, pairs, tostring, debug.traceback, xpcall

-- Each caller gets a table of its own, since some scripts replace functions in theirs.
function golly()
    local copy = {}
    for name, value in pairs(functions) do
        copy[name] = value
    end
    return copy
end

os.exit = quit

-- The boards run in another process, whose time this one's own clock would miss.
os.clock = clock

-- Golly 5 has this from Lua 5.5. Its arguments only reserve room.
function table.create()
    return {}
end

if golly_home ~= "" then
    local folder = golly_home .. "Scripts/Lua/"
    package.path = package.path .. ";" .. folder .. "?.lua;" .. folder .. "?/init.lua"
end

-- This searcher comes first in the message of a `require` that has failed.
table.insert(package.searchers, 1, function(name)
    local root = name:match("^[^./]*")
    if root == "gplus" or root == "oplus" then
        return root .. " comes with Golly: install Golly, or set GOLLY_HOME to the folder that holds its Scripts"
    end
end)

local function with_traceback(error)
    local message = tostring(error)
    if message:find(abort, 1, true) or message:find("\nstack traceback:", 1, true) then
        return message
    end
    -- The frames from the last `xpcall` on are this file's.
    return (traceback(message, 2):gsub("^(.*)\n\t%[C%]: in function 'xpcall'.*", "%1"))
end

-- Returns the script's error, if it has one.
return function(file)
    local chunk, mistake = loadfile(file)
    if not chunk then
        return mistake
    end
    local has_finished, error = xpcall(chunk, with_traceback)
    if not has_finished then
        return error
    end
end
