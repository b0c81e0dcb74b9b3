import { validate } from 'stilt';
import { defineCommand } from './command.ts';
import { renderDiagnostics } from './diagnostics.ts';
import { EXIT } from './errors.ts';
import { FILE_HELP, readSource } from './load.ts';
import { LIMIT_FLAG, readLimits } from './request.ts';
import { stdout } from './terminal.ts';

export default defineCommand({
  arguments: { 'FILE...': FILE_HELP },
  flags: { ...LIMIT_FLAG },
  examples: ['stilt check review.yaml'],
  async run(files, flags) {
    let hasErrors = false;
    for (const file of files) {
      const source = await readSource(file);
      const diagnostics = validate(source.text, { limits: readLimits(flags) });
      stdout.write(renderDiagnostics(source, diagnostics, stdout));
      hasErrors ||= diagnostics.some(({ severity }) => severity === 'error');
    }
    return hasErrors ? EXIT.failed : EXIT.ok;
  },
});
