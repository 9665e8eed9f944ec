--- The kernel's evaluator: the prompt's session, completion and help, answering in Jupyter's terms.
local Link = require "cleave.jupyter.link"
local Session = require "cleave.repl.session"
local bundles = require "cleave.jupyter.bundles"
local commands = require "cleave.repl.commands"
local complete = require "cleave.repl.complete"
local failure = require "cleave.repl.failure"
local show = require "cleave.repl.show"
local tables = require "cleave.tables"
local terminal = require "cleave.terminal"
local wire = require "cleave.wire"

---@class cleave.Question
---@field kind string
---@field code string
---@field cursor? integer In characters.
---@field silent boolean
---@field counted boolean

local evaluator = {}

local stdout = io.stdout
local session, execution_count = Session.new(), 0

---@type cleave.Link, integer
local link, own_pid

---@param kind string
---@param content table
local function publish(kind, content)
  stdout:flush()
  link:exchange({ publish = kind }, content)
end

local displays = 0

---@type cleave.Publisher
local function display(bundle, replaced)
  displays = displays + 1
  local id = replaced or ("%d-%d"):format(own_pid, displays)
  publish(
    replaced and "update_display_data" or "display_data",
    { data = bundles.encode(bundle), metadata = Link.empty_object(), transient = { display_id = id } }
  )
  return id
end

--- Nil in a sweep's worker, which must leave the link to the process that it was forked from.
---@return cleave.Publisher?
function evaluator.publisher()
  return own_pid == wire.pid() and display or nil
end

--- A cell is whole, so there is never another line.
function session.read_line() end

---@type table<string, fun(question: cleave.Question): table>
local answers = {}

function answers.execute_request(question)
  local problem
  function session.show(_, results)
    if not question.silent then
      local data = bundles.encode(bundles.of(results))
      publish(
        "execute_result",
        { execution_count = execution_count, data = data, metadata = Link.empty_object() }
      )
    end
  end
  function session.report(_, failed)
    local text = Link.as_text(failure.describe(failed, session.scope.sources, session.chunk_name))
    problem = { ename = "error", evalue = text:match("[^\n]*"):gsub("^error: ", ""), traceback = { text } }
    publish("error", problem)
  end
  execution_count = execution_count + (question.counted and 1 or 0)
  if not question.silent then
    publish("execute_input", { code = question.code, execution_count = execution_count })
  end
  session:handle(question.code)
  local success = { status = "ok", payload = {}, user_expressions = Link.empty_object() }
  return tables.merge(problem or success, { status = problem and "error", execution_count = execution_count })
end

--- The code before the cursor, and after it.
---@param question cleave.Question
---@return string, string
local function around_cursor(question)
  local at = utf8.offset(question.code, math.max(question.cursor or 0, 0) + 1) or #question.code + 1
  return question.code:sub(1, at - 1), question.code:sub(at)
end

function answers.complete_request(question)
  local before = around_cursor(question)
  local matches, word = complete.at_end(before, session.scope)
  return {
    status = "ok",
    matches = tables.map(matches, Link.as_text),
    cursor_start = utf8.len(before) - utf8.len(word),
    cursor_end = utf8.len(before),
    metadata = Link.empty_object(),
  }
end

--- Help on the name at the cursor, or on the function whose bracket was just opened.
function answers.inspect_request(question)
  local before, after = around_cursor(question)
  local topic = before:match "([%a_][%w_.:]*) *[({] *$" or before:match "[%w_.:]*$" .. after:match "^[%w_]*"
  local found, page = pcall(commands.help_page, topic, session.scope)
  found = found and topic ~= ""
  local data = found and bundles.encode { ["text/plain"] = page } or Link.empty_object()
  return { status = "ok", found = found, data = data, metadata = Link.empty_object() }
end

function answers.is_complete_request(question)
  local is_command = commands.find(question.code, session.scope, show.screen())
  local compiled = not is_command and session.scope:compile(question.code, "=input") or { chunk = true }
  if compiled.unfinished then
    return { status = "incomplete", indent = "  " }
  end
  return { status = compiled.chunk and "complete" or "invalid" }
end

--- Answers until the server ends.
---@param pipes cleave.Pipes
function evaluator.run(pipes)
  link, own_pid = Link.new(pipes), wire.pid()
  for question in link.receive, link do
    terminal.call(os.clock, tostring) -- takes an interrupt that came too late for the last cell
    local answered, content = pcall(answers[question.kind], question)
    if not answered then
      local text = Link.as_text(tostring(content))
      content = {
        status = "error",
        ename = "error",
        evalue = text,
        traceback = { text },
        execution_count = execution_count,
      }
    end
    stdout:flush()
    link:send({ failed = question.kind == "execute_request" and content.status == "error" }, content)
  end
end

return evaluator
