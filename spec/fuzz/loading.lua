-- Gives the function that loads one input, for fuzz_load.h. A checksum would stop most changes to a
-- zip at the door, so the parts of a workbook or an npz file are packed here, as a tar.
local descriptor, wrapper = ...
package.path = "lua/?.lua;lua/?/init.lua"
require("cleave.errors").on_notice = function() end
local cleave, path = require "cleave", "/proc/self/fd/" .. descriptor

local BLOCK = 512

local function tar_entry(name, content)
  local function header(checksum)
    local size = ("%011o"):format(#content)
    return string.pack(
      "c100c8c8c8c12c12c8c101c255",
      name,
      "644",
      "0",
      "0",
      size,
      "0",
      checksum,
      "0",
      "ustar\00000"
    )
  end
  local sum = 0
  for _, byte in ipairs { header((" "):rep(8)):byte(1, -1) } do
    sum = sum + byte
  end
  return header(("%06o\0 "):format(sum)) .. content .. ("\0"):rep(-#content % BLOCK)
end

-- The input holds the files in this order, with a line "--" between them.
local function tar_of(...)
  local names = { ... }
  return function(input)
    local entries, parts = {}, (input .. "\n--\n"):gmatch "(.-)\n%-%-\n"
    for k, name in ipairs(names) do
      entries[k] = tar_entry(name, parts() or "")
    end
    return table.concat(entries) .. ("\0"):rep(2 * BLOCK)
  end
end

local WRAPPERS = {
  plain = tostring,
  json_lines = tar_of "rows.jsonl",
  sqlite = tar_of "rows.sqlite",
  npz = tar_of("x.npy", "y.npy"),
  workbook = tar_of("xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/f.xml", "xl/t.xml", "xl/s.xml"),
}

return function(input)
  local file = assert(io.open(path, "wb"))
  assert(file:write(WRAPPERS[wrapper](input)):close())
  local loaded, result = pcall(cleave.load, path)
  assert(loaded or result:find(path, 1, true) or result:find "not enough memory", result)
  return loaded and tostring(result)
end
