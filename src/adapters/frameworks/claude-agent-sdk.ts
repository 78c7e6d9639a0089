import { messageOf } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Gate } from '../../gate/gate.ts';
import { failedMessage } from '../../gate/refusal.ts';
import { claudeCode } from '../../hosts/claude-code/index.ts';
import { findTool } from '../../policy/rows.ts';
import { type CanUseTool, type SdkOptions, Sessions, toolsetOf } from './claude-sessions.ts';
import { type AgentOptions, checkSetUp } from './options.ts';
import { checkToolset } from './toolset.ts';

/** Guards the options of `query`. Throws `spawn_refused`. */
export function withTidegate<T extends object | undefined>(
  gate: Gate,
  sdkOptions: T = {} as T,
  options: AgentOptions = {},
): T {
  checkSetUp('withTidegate', gate, options, []);
  const sdk = sdkOptions as SdkOptions;
  const toolset = toolsetOf(sdk);
  checkToolset(gate, toolset, options.role);
  if (toolset.gated.some((tool) => typeof tool === 'string') && !findTool(gate.policy, 'Bash'))
    gate.warn("Claude's built-in tools are not declared: pass packs: ['coding'] to createGate.");
  const sessions = new Sessions(gate, sdk, options);
  // Without `onFailure`, the SDK runs a call whose hook threw.
  const matcher = { hooks: [(payload: JsonObject) => sessions.hook(payload)], onFailure: 'block' };
  const events = Object.keys(claudeCode.events).filter((event) => event !== 'SessionStart');
  const hooks = Object.fromEntries(events.map((event) => [event, [...(sdk.hooks?.[event] ?? []), matcher]]));
  const { canUseTool: ask } = sdk;
  const canUseTool: CanUseTool | undefined =
    ask &&
    (async (tool, input, details) => {
      const shown = structuredClone(input);
      const permission = await ask(tool, input, details);
      const given = permission.behavior === 'allow' ? { updatedInput: input, ...permission } : permission;
      return sessions.permit(tool, shown, details.toolUseID ?? '', given).catch((cause: unknown) => ({
        behavior: 'deny',
        message: failedMessage(messageOf(cause)),
      }));
    });
  return { ...sdkOptions, hooks: { ...sdk.hooks, ...hooks }, ...(canUseTool && { canUseTool }) };
}
