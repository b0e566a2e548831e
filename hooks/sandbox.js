// Lets the engine keep to this session's sandbox and deny rules. Rendered from templates/hooks.
// Command hooks run outside the sandbox and cannot enter it, so they leave requests in a folder for this module.
// The other side is src/agent_team/engine/runtime/sandbox.py. No event is changed.

const POLL_MS = 150
const IDLE_MS = 2000
const CANNOT_RUN = 126
// Copies its input into the request's pipe, and lasts as long as the process that made the request.
const FORWARD = 'exec 3<&0 4<>alive 5<alive 4>&-; cat <&3 >output & cat <&5; rm -rf "$PWD"'

const served = new Set()
const timers = []
let told = ''
let session = ''
let data = null
let waitingHooks = 0

// Hooks inherit this. The settings files alone would miss `--settings` and an organization's policy.
async function tell($) {
  session = await $.session.id()
  const {sandbox, permissions, availableModels} = await $.settings.read()
  const {enabled, excludedCommands, filesystem} = sandbox ?? {}
  const now = JSON.stringify({session, settings: {
    sandbox: {enabled, excludedCommands, filesystem: {denyRead: filesystem?.denyRead}},
    permissions: {deny: permissions?.deny},
    availableModels,
  }})
  if (now !== told) await $.env.set('AGENT_TEAM_SESSION', told = now)
}

async function denials($, commands, write) {
  const verdicts = await Promise.all(commands.map(command => $.tool.check({tool: 'Bash', input: {command}})))
  await write(JSON.stringify(verdicts.map(({decision, rule}) => decision === 'deny' && rule || '')))
  return 0
}

async function execute($, {argv}, write, abandoned) {
  const {token} = await $.process.open({argv, sandbox: true})
  abandoned.then(() => $.process.close({token})).catch(() => {})
  for (;;) {
    const piece = await $.process.read({token})
    if (piece.exit) return piece.exit.code ?? 1
    await write(piece.text)
  }
}

async function answer($, folder) {
  const request = JSON.parse(await $.fs.read(`${folder}/request`))
  const {token} = await $.process.open({argv: ['sh', '-c', FORWARD], cwd: folder})
  await $.fs.write(`${folder}/taken`, '')
  const abandoned = $.process.read({token}).then(() => $.process.close({token})).catch(() => {})
  const write = text => $.process.send({token, text})
  const work = request.argv ? execute($, request, write, abandoned) : denials($, request.commands, write)
  const code = await work.catch(error => write(`${error.message}\n`).then(() => CANNOT_RUN))
  await $.fs.write(`${folder}/exit`, `${code}\n`)
  await $.process.end({token})
}

async function serve($, folder) {
  served.add(folder)
  try {
    await answer($, folder)
  } catch {
    // An older client lacks some of these calls. The folder is gone if whoever asked has given up.
    if (await $.fs.exists(folder)) await $.fs.write(`${folder}/exit`, `${CANNOT_RUN}\n`)
  }
}

async function dataFolder($) {
  return data ??= (await $.process.hookEnv()).CLAUDE_PLUGIN_DATA
}

async function poll($) {
  const inbox = `${await dataFolder($)}/requests`
  for (const {name} of await $.fs.list(inbox).catch(() => [])) {
    const folder = `${inbox}/${name}`
    if (name.startsWith(session) && await $.fs.exists(`${folder}/request`) && !served.has(folder)) serve($, folder)
  }
}

// The timers run only while a run is open, or a hook that may open one is at work.
async function stopIfIdle($) {
  const wasWaiting = waitingHooks
  const markers = [`${await $.session.root()}/.agent-team/open`, `${await dataFolder($)}/sessions/${session}`]
  const found = await Promise.all(markers.map(path => $.fs.exists(path)))
  if (found.includes(true) || wasWaiting || waitingHooks) return
  for (const timer of timers.splice(0)) timer.cancel()
}

async function attend($, event, next) {
  await tell($)
  waitingHooks += 1
  if (!timers.length) timers.push($.clock.every(POLL_MS, () => poll($)), $.clock.every(IDLE_MS, () => stopIfIdle($)))
  try {
    return await next(event)
  } finally {
    waitingHooks -= 1
  }
}

export function register(on) {
  on('classic.SessionStart', attend)
  on('classic.UserPromptExpansion', attend)
  on('classic.UserPromptSubmit', attend)
  on('classic.PostToolUse', {tool_name: 'Skill'}, attend)
}
