import type { Command } from '../command.ts';

const REPORT = { repository: '-R --repo', jq: '-q --jq' } as const;

const view: Command = {
  flags: '-c --comments --log --log-failed --patch --name-only --watch --required --exit-status --draft --verbose',
  takes: {
    ...REPORT,
    text: `-aABbeHijlLsSw --json --assignee --author --base --branch --head --label --limit --state --search --status
      --milestone --workflow --job --commit --event --interval --color`,
  },
  rest: 'item',
  does: ['reachesGitHub'],
};

const change: Command = {
  flags: `-df --draft --fill --fill-first --approve --request-changes --comment --edit-last --undo --failed --generate-notes
    --prerelease`,
  takes: {
    repository: '-R --repo',
    text: `-abBHlmnrt --title --body --base --head --label --assignee --reviewer --milestone --notes --reason --add-label
      --remove-label --add-assignee --add-reviewer --target --ref`,
    read: '-F --body-file --notes-file',
  },
  first: 'item',
  does: ['reachesGitHub', 'sends'],
};

const destroy: Command = {
  flags: '-dmrsy --yes --merge --squash --rebase --auto --admin --delete-branch --cleanup-tag',
  takes: { repository: '-R --repo', text: '-bt --body --subject' },
  first: 'item',
  does: ['reachesGitHub', 'sends', 'irreversible'],
};

const search: Command = {
  ...view,
  takes: { ...REPORT, text: '-L --json --limit --state --owner --language --sort --label --author' },
  rest: 'text',
};

export const GH: Command = {
  sub: {
    pr: {
      sub: {
        'view list diff checks status': view,
        create: { ...change, does: ['reachesGitHub', 'sends', 'readsRepository'] },
        'edit comment ready close reopen': change,
        review: {
          ...change,
          flags: '-acr --approve --comment --request-changes',
          takes: { ...change.takes, text: '-b --body' },
        },
        merge: destroy,
        // A stranger's branch can bring its own hooks and settings for the host.
        checkout: {
          takes: { text: '-b' },
          first: 'item',
          does: ['reachesGitHub', 'writesRepository', 'checksOutProposal', 'unknown'],
        },
      },
    },
    issue: { sub: { 'view list status': view, 'create edit comment close reopen': change, delete: destroy } },
    'run workflow label': { sub: { 'view list watch': view, 'rerun cancel': change, delete: destroy } },
    release: { sub: { 'view list': view, 'create upload edit': { ...change, rest: 'read' }, delete: destroy } },
    repo: {
      sub: {
        clone: { first: 'repository', rest: 'makeFolder', does: ['reachesGitHub', 'clonesFromGitHub', 'unknown'] },
        view: { ...view, rest: 'repository' },
        'delete archive': { ...destroy, first: 'repository' },
      },
    },
    search: { sub: { 'issues prs repos code commits': search } },
    gist: {
      sub: {
        create: {
          flags: '-p --public',
          takes: { text: '-df --desc' },
          rest: 'read',
          does: ['sends'],
          registry: 'gist.github.com',
        },
      },
    },
    api: {
      flags: '-i --paginate --slurp --silent --include',
      takes: {
        jq: '-q --jq',
        method: '-X --method',
        header: '-H --header',
        body: '-f --raw-field',
        field: '-F --field',
        upload: '--input',
      },
      first: 'endpoint',
      does: ['reachesGitHub'],
    },
    auth: {
      sub: {
        status: { when: { '-t --show-token': { does: ['printsSecret'] } } },
        token: { takes: { text: '-hu --hostname --user' }, does: ['printsSecret'] },
      },
    },
  },
};
