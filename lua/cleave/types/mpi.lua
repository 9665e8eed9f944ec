---@meta cleave.mpi

---@class cleave.World
---@field size integer
---@field neighbours integer The ranks on this machine, this one included.
---@field cpus integer This rank's share of the CPUs that it may run on.
---@field skip_file fun(path: string) Has the file named at exit, unless rank 0 has written it.
---@field send fun(rank: integer, message: string)
---@field receive fun(rank: integer?): string?, integer? A waiting message and its sender. "" means that its script ended.

local mpi = {}

---@return cleave.World? world Nil if something else in the process has started MPI.
function mpi.join() end

return mpi
