-- Run by packaging/check, after the settings of docs/editors.md, on a file with two fixable findings.
local function run()
  local function wait_for(count)
    assert(vim.wait(10000, function() return #vim.diagnostic.get(0) == count end), "expected " .. count)
  end
  local function apply(kind)
    vim.lsp.buf.code_action({ context = { only = { kind } }, apply = true })
  end

  wait_for(2)
  local first = vim.diagnostic.get(0, { lnum = 1 })[1]
  local marked = vim.api.nvim_buf_get_text(0, 1, first.col, 1, first.end_col, {})[1]
  assert(marked == "zeros_like", "the diagnostic marks " .. marked)

  vim.api.nvim_win_set_cursor(0, { 2, first.col })
  apply("quickfix")
  wait_for(1)
  vim.api.nvim_buf_set_lines(0, -1, -1, false, { "c = torch.empty_like(torch.ones(2))" })
  wait_for(2)
  apply("source.fixAll")
  wait_for(0)
  vim.cmd.write()
end

local ok, problem = pcall(run)
if not ok then io.stderr:write(problem, "\n") end
vim.cmd(ok and "quitall" or "cquit")
