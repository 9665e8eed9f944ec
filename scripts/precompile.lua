--- Compiles the library to the bytecode that the executable loads at start-up.
--- Usage: cleave scripts/precompile.lua OUTPUT_FOLDER LUA_FOLDER lua/cleave/FILE.lua...
--- LUA_FOLDER is where the executable will find the sources.
local output_folder, lua_folder = arg[1], arg[2]

for i = 3, #arg do
  local path = arg[i]:match "^lua/(.*)"
  local module = path:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  local source <close> = assert(io.open(arg[i]))
  local chunk = assert(load(source:read "a", ("@%s/%s"):format(lua_folder, path), "t"))
  local output <close> = assert(io.open(("%s/%s.luac"):format(output_folder, module), "wb"))
  assert(output:write(string.dump(chunk)))
  assert(output:flush())
end
