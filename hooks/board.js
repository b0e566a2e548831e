// The live board: a few lines above the prompt while this session leads a run. Rendered from templates/hooks.
// It draws the file that src/agent_team/views/board.py writes, and passes every event on as it came.

const POLL_MS = 1000
const MOST_ROWS = 8
const STYLES = {heading: {bold: true}, plain: {}, warning: {color: 'warning'}}

let rows = []
let timer = null

async function read($) {
  try {
    const folder = `${await $.session.root()}/.agent-team`
    const run = (await $.fs.read(`${folder}/open`)).trim()
    const [board, session, now] = await Promise.all([
      $.fs.read(`${folder}/runs/${run}/board.json`).then(JSON.parse), $.session.id(), $.clock.now(),
    ])
    if (board.session !== session) return []
    return board.rows.map(row => ({...row, age: row.since ? duration(now / 1000 - row.since) : ''}))
  } catch {
    return [] // no run is open, or its board is turned off
  }
}

// The timer runs only while there is something to draw.
async function refresh($) {
  const before = JSON.stringify(rows)
  rows = await read($)
  if (rows.length) {
    timer ??= $.clock.every(POLL_MS, () => refresh($))
  } else {
    timer?.cancel()
    timer = null
  }
  if (JSON.stringify(rows) !== before) $.ui.invalidate('ui.render')
}

function duration(elapsed) {
  const seconds = Math.max(0, Math.floor(elapsed))
  return seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`
}

// The client's own list of agents takes from the room, and a board that is too tall would hide even its heading.
function fitted(room) {
  const most = Math.max(1, Math.min(room, MOST_ROWS))
  if (rows.length <= most || most < 3) return rows.slice(0, most)
  return [...rows.slice(0, most - 1), {text: `  and ${rows.length - most + 1} more`}]
}

async function refreshAndPass($, event, next) {
  await refresh($)
  return next(event)
}

export function register(on) {
  // A run comes to a session in one of these: it is resumed, the user types the command, or the model calls the skill.
  on('session.start', refreshAndPass)
  on('turn.start', refreshAndPass)
  on('skill.prompt', refreshAndPass)

  on('ui.render', {component: 'AbovePrompt'}, async ($, event, next) => {
    if (!rows.length || event.props.hasSurvey) return next(event)
    const {Box, Text} = $.ui.resolve(event)
    const line = ({text, tone, age, tokens}) => h(Box, {columnGap: 2},
      h(Box, {flexGrow: 1}, h(Text, {...STYLES[tone], wrap: 'truncate-end'}, text)),
      h(Box, {flexShrink: 0}, h(Text, {dimColor: true}, [age, tokens].filter(Boolean).join(' · '))))
    return h(Box, {flexDirection: 'column', width: event.props.bodyColumns}, ...fitted(event.props.maxRows).map(line))
  })
}
