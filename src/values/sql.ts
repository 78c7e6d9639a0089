// A recogniser for a subset that PostgreSQL, MySQL and SQLite all read alike. Whatever it does not know is a write.

const TOKEN =
  /\s+|'[^'\\]*'|"\w+"|[a-z_]\w*|\d+(?:\.\d+)?(?![\w.])|\$\d+(?![\w$])|::|<=|>=|<>|!=|\|\||->>?|[(),.*+/%<>=;?-]/iy;

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

const WRITES = words(`insert update delete merge into create alter drop truncate grant revoke copy call do execute
  exec set lock for procedure outfile dumpfile returning attach pragma vacuum`);

/** Words that may stand before a bracket: syntax, and functions that only compute. */
const CALLABLE = words(`select from join on using where and or not in exists any all some as by having over filter
  when then else case between like ilike union intersect except distinct values limit offset lateral group
  count sum avg min max coalesce nullif greatest least cast lower upper length char_length trim substring substr
  concat replace round floor ceil abs now date date_trunc date_part extract to_char row_number rank dense_rank lag
  lead string_agg array_agg json_agg jsonb_agg bool_and bool_or numeric decimal varchar`);

export function isReadOnlySql(sql: string): boolean {
  if (/--|\/\*/.test(sql)) return false;
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < sql.length; ) {
    const token = TOKEN.exec(sql)?.[0];
    if (token === undefined) return false;
    if (token.trim()) tokens.push(token.toLowerCase());
  }
  if (tokens.at(-1) === ';') tokens.pop();
  const callsUnknown = (token: string, at: number): boolean =>
    tokens[at + 1] === '(' && /^["a-z_]/.test(token) && (!CALLABLE.has(token) || tokens[at - 1] === '.');
  return (
    (tokens[0] === 'select' || tokens[0] === 'with') &&
    !tokens.some((token, at) => token === ';' || WRITES.has(token) || callsUnknown(token, at))
  );
}
