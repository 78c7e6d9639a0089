// One workload for every engine: a rule for each tool, which tests the agent, the tool and the recipient.
// Requests vary over the tools, and one in four has a recipient that its rule does not allow.

export const toolName = (index) => `tool_${index}`;

export const recipientsOf = (index) => [`ana${index}@corp.example`, `bo${index}@corp.example`];

/** The tools that are `called` lie evenly among the rest. */
export function requestsOver(tools, called = tools) {
  return Array.from({ length: 1024 }, (_, at) => {
    const index = ((at * 7919) % called) * (tools / called);
    const allowed = (at >> 2) % 4 !== 3;
    return { tool: toolName(index), to: allowed ? recipientsOf(index)[at % 2] : `x${at}@drop.example`, allowed };
  });
}

export const pick = (requests, index) => requests[index % requests.length];
