import { writeFileSync } from 'node:fs';
import { codedError, codeOf, messageOf } from '../../base/errors.ts';
import { visible } from '../../base/text.ts';
import { OPSET } from '../../machine/onnx/graph.ts';
import { toOnnx } from '../../machine/onnx/model.ts';
import { defineCommand, JSON_OPTION, print } from '../command.ts';
import { compiledFor, MACHINE_OPTIONS } from '../compiled.ts';

const DEFAULT_FILE = 'tidegate.onnx';

export default defineCommand({
  summary: 'Write the machine as an ONNX model of standard operators',
  usage: ['export [--policy PATH] [--pack NAME] [--out FILE] [--force] [--json]'],
  options: {
    ...MACHINE_OPTIONS,
    out: { type: 'string', value: 'FILE', help: `where to write it (default: ${DEFAULT_FILE})` },
    force: { type: 'boolean', help: 'replace the file if it exists' },
    json: JSON_OPTION,
  },
  async run(invocation) {
    const { out: file = DEFAULT_FILE, force, json } = invocation.values;
    const { circuit, summary } = compiledFor(invocation);
    const model = toOnnx(circuit);
    try {
      writeFileSync(file, model, { flag: force ? 'w' : 'wx' });
    } catch (cause) {
      const why =
        codeOf(cause) === 'EEXIST' ? 'it exists; choose another with --out, or pass --force' : messageOf(cause);
      throw codedError('cannot_write', `cannot write ${file}: ${why}`, { cause });
    }

    if (json) print(JSON.stringify({ file, bytes: model.length, opset: OPSET, ...summary }, null, 2));
    else {
      print(`Wrote ${visible(file)} (${Math.ceil(model.length / 1024)} KB, ONNX opset ${OPSET})`);
      print(`Machine ${summary.digest} for ${visible(summary.policy)}, ${summary.columns} columns`);
    }
  },
});
