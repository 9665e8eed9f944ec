--- Reads what a Lua function does, apart from where it stands in its file.

--- The layout of `string.dump` in Lua 5.4.
local DUMP = { header = 32, instruction = 4, number = 8, upvalue = 3, debug_lists = 4 }
local NUMBER_TAG, STRING_TAG = 3, 4

--- A function's bytecode without its line numbers, which an edit elsewhere in the script would
--- move, and its string constants, among which are the names of the globals that it uses.
---@param f function
---@return string code
---@return string[] constants
return function(f)
  local dump, at, pieces, constants = string.dump(f, true), DUMP.header + 1, {}, {}
  local function read_count()
    local count = 0
    repeat
      local byte = dump:byte(at)
      count, at = count << 7 | byte & 0x7f, at + 1
    until byte >= 0x80
    return count
  end
  local function keep(length)
    pieces[#pieces + 1], at = dump:sub(at, at + length - 1), at + length
    return pieces[#pieces]
  end
  local function read_function()
    for _ = 1, 3 do -- the source, the first line and the last
      read_count()
    end
    keep(3) -- parameters, varargs and stack size
    keep(read_count() * DUMP.instruction)
    for _ = 1, read_count() do
      local tag = keep(1):byte() & 0x0f
      if tag == NUMBER_TAG then
        keep(DUMP.number)
      elseif tag == STRING_TAG then
        constants[#constants + 1] = keep(read_count() - 1)
      end
    end
    keep(read_count() * DUMP.upvalue)
    for _ = 1, read_count() do
      read_function()
    end
    at = at + DUMP.debug_lists
  end
  read_function()
  return table.concat(pieces), constants
end
