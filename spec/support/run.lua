-- Runs busted under the interpreter that runs this file.
package.path = "./?.lua;" .. package.path
require "busted.runner" { standalone = false }
