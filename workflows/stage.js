export const meta = {
  name: 'stage',
  description: 'Runs one stage of an open agent-team run. Only for when its engine asks.',
}

// Rendered from templates/workflows. The plugin's PreToolUse hook fills in `args.agents`.
if (!Array.isArray(args?.agents)) {
  throw new Error('No stage is due. Start a run with /agent-team <task>.')
}

// No `schema`: with one, the client ignores a hook that sends the agent back.
await parallel(
  args.agents.map((call) => () =>
    agent(call.prompt, {
      label: call.description,
      agentType: call.subagent_type,
      model: call.model,
      isolation: call.isolation,
    }),
  ),
)

// The reports are in the ledger. Returning them would only fill the lead's context.
return `${args.agents.length} workers have ended.`
