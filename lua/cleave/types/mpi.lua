---@meta cleave.mpi

---@class cleave.World
---@field size integer
---@field cpus integer This machine's CPUs, divided among the ranks on it.
---@field send fun(rank: integer, message: string)
---@field receive fun(rank: integer?): string?, integer? A waiting message and its sender. "" means that its script ended.

local mpi = {}

---@return cleave.World? world Nil if something else in the process has started MPI.
function mpi.join() end

return mpi
