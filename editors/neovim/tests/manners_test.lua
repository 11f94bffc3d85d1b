local Rig = require('rig')
local same, holds = Rig.same, Rig.holds

return function(test)
  test('loading defines one command, <Plug> maps and nothing else', function(rig)
    rig:start()
    same(rig:eval('vim.tbl_filter(function(m) return m:find("^agent") end, vim.tbl_keys(package.loaded))'), {})
    local maps = rig:eval('vim.tbl_filter(function(m) return (m.rhs or ""):find("Agent") end, vim.fn.maplist())')
    assert(#maps > 0)
    for _, map in ipairs(maps) do
      local name = assert(map.lhs:match('^<Plug>%(agent%-(%l+)%)$'), map.lhs)
      same(rig:eval(('vim.fn.getcompletion("Agent %s", "cmdline")[1]'):format(name)), name)
    end
    same(rig:eval('vim.fn.getcompletion("Agent mode a", "cmdline")'), { 'ask', 'auto' })
    same(rig:eval('require("agent-lsp").statusline()'), '')
    same(rig:eval('vim.lsp.get_clients()'), {})
  end)

  test('the help has a tag for every subcommand, and its tags file is current', function(rig)
    rig:start()
    for _, name in ipairs(rig:eval('vim.fn.getcompletion("Agent ", "cmdline")')) do
      rig:cmd('help :Agent-' .. name)
      holds(rig:eval('vim.api.nvim_get_current_line()'), '*:Agent-' .. name .. '*')
    end
    rig:write('doc/agent-lsp.txt', table.concat(vim.fn.readfile('doc/agent-lsp.txt'), '\n'))
    rig:cmd('helptags doc')
    same(vim.fn.readfile(rig.root .. '/doc/tags'), vim.fn.readfile('doc/tags'))
  end)

  test('it installs from a git URL of the whole repository', function(rig)
    local source, package = rig.dir .. '/agent-lsp', rig.dir .. '/site/pack/test/opt/agent-lsp'
    local script = [[
      mkdir -p "$1/editors" && cp -R lua plugin "$1" && cp -R editors/neovim "$1/editors" && cd "$1" && git init -q &&
      git add . && git -c user.name=test -c user.email=test@example.com commit -qm plugin && git clone -q . "$2"]]
    local options = { cwd = Rig.repository, env = rig.env, clear_env = true }
    same(vim.system({ 'sh', '-c', script, 'sh', source, package }, options):wait().code, 0)
    local install = ('vim.opt.packpath:append(%q) vim.cmd("packadd! agent-lsp")'):format(rig.dir .. '/site')
    if vim.pack then
      install = ('vim.opt.packpath:append(vim.fn.stdpath("data") .. "/site") vim.pack.add({ %q }, { confirm = false })'):format(
        'file://' .. source
      )
    end
    rig:start({ args = { '--cmd', 'lua ' .. install .. ' require("agent-lsp").setup({ window = { width = 50 } })' } })
    rig:turn('hello', { text = 'Installed.' })
    rig:focus('agentchat')
    same(rig:eval('vim.fn.winwidth(0)'), 50)
    rig:cmd('help agent-lsp')
  end)

  test('a missing program gives one message and keeps the prompt', function(rig)
    vim.fn.delete(rig.dir .. '/bin/agent-lsp')
    rig:start()
    rig:cmd('Agent ask my long prompt')
    rig:see('cannot find the program')
    same(rig:eval('notices'), {})
    same(rig:text('agentprompt'), 'my long prompt')
    rig:keys(':Agent<CR>:Agent threads<CR>')
    rig:notice('cannot find the program')
    same(#rig:eval('notices'), 1)
    rig:cmd('checkhealth agent-lsp')
    rig:see('ERROR cannot find the program agent-lsp')
  end)

  test('a missing key is named in the chat and in the health report', function(rig)
    rig.env.ANTHROPIC_API_KEY = nil
    rig:start()
    rig:cmd('Agent')
    rig:see('ANTHROPIC_API_KEY')
    rig:keys('hello<C-s>')
    rig:see(':Agent retry')
    same(select(2, rig:text('agentchat'):gsub('✗', '')), 1)
    same(rig:eval('notices'), {})
    rig:cmd('checkhealth agent-lsp')
    rig:see('Store: ')
    holds(rig:text('checkhealth'), 'ANTHROPIC_API_KEY')
  end)

  test('a server that keeps stopping is given up on, once', function(rig)
    rig:start()
    rig:lua('require("agent-lsp").setup({ cmd = { "false" } })')
    rig:cmd('Agent ask hello')
    rig:see('keeps stopping')
    same(rig:eval('notices'), {})
    same(rig:text('agentprompt'), 'hello')
  end)

  test('wrong options and subcommands are named', function(rig)
    rig:start()
    rig:lua('require("agent-lsp").setup({ window = { widht = 3 } })')
    rig:notice('unknown option window.widht; use one of input_height, side, width')
    rig:lua('require("agent-lsp").setup({ cmd = "agent-lsp" })')
    rig:notice('cmd must be a table')
    rig:cmd('Agent fix it')
    rig:notice('there is no :Agent fix')
    rig:cmd('Agent keep al')
    rig:notice(':Agent keep takes file or all')
  end)

  test('one client serves all files of a project, and another project gets its own', function(rig)
    rig:start({ files = { ['.git/HEAD'] = '', Makefile = '', ['a/b'] = '', ['../other/.git/HEAD'] = '' }, open = 'a/b' })
    rig:turn('hello', { text = 'Here.' })
    rig:cmd('split Makefile')
    same(rig:eval('vim.tbl_count(vim.lsp.get_clients()[1].attached_buffers)'), 2)
    rig:cmd('split ../other/c.txt')
    rig:turn('hello', { text = 'There.' })
    local roots = rig:eval('vim.tbl_map(function(c) return c.root_dir end, vim.lsp.get_clients())')
    same(roots, { rig.root, rig.dir .. '/other' })
    rig:quit()
    rig:stop_server(roots[2])
  end)

  test('the chat survives :only, :bwipeout and being the last window', function(rig)
    rig:start()
    rig:turn('hello', { text = 'Still here.' })
    for _, command in ipairs({ 'only', 'bwipeout!', 'quit' }) do
      rig:focus('agentchat')
      rig:cmd(command)
      rig:expect('#vim.api.nvim_list_wins() == 1 and vim.bo.filetype', '')
      rig:cmd('Agent')
      rig:see('Still here.')
    end
  end)
end
