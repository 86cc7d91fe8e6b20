-- Times a million `setcell`s and then a million `getcell`s, beside the same loops on a table.
--
--     glidefield script scripts/time-cells.lua
--
-- Each figure is the best of twenty.

local g = golly()
local ROUNDS, LAST = 20, 999

local function on_a_board()
    local sum = 0
    g.new("")
    for y = 0, LAST do
        for x = 0, LAST do
            g.setcell(x, y, (x ~ y) & 1)
        end
    end
    for y = 0, LAST do
        for x = 0, LAST do
            sum = sum + g.getcell(x, y)
        end
    end
    -- This waits until the board has every cell.
    assert(tonumber(g.getpop()) == sum)
    return sum
end

local function on_a_table()
    local sum, rows = 0, {}
    for y = 0, LAST do
        rows[y] = {}
        for x = 0, LAST do
            rows[y][x] = (x ~ y) & 1
        end
    end
    for y = 0, LAST do
        for x = 0, LAST do
            sum = sum + rows[y][x]
        end
    end
    return sum
end

local function best(job)
    local least = math.huge
    for _ = 1, ROUNDS do
        local began = g.millisecs()
        assert(job() == (LAST + 1) ^ 2 / 2)
        least = math.min(least, g.millisecs() - began)
    end
    return least
end

local board, plain = best(on_a_board), best(on_a_table)
print(string.format("board %.0f ms, table %.0f ms: %.1f times", board, plain, board / plain))
