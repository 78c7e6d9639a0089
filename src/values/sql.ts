// A recogniser for a subset that PostgreSQL, MySQL and SQLite all read alike. Whatever it does not know is a write.

const TOKEN =
  /\s+|'[^'\\]*'|"\w+"|[a-z_]\w*|\d+(?:\.\d+)?(?![\w.])|\$\d+(?![\w$])|::|<=|>=|<>|!=|\|\||->>?|[(),.*+/%<>=;?~-]/iy;

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

const WRITES = words(`insert update delete merge into create alter drop truncate grant revoke copy call do execute
  exec set lock for procedure outfile dumpfile returning attach pragma vacuum`);

/** Words that may stand before a bracket: syntax, and functions that only compute. */
const CALLABLE = words(`select from join on using where and or not in exists any all some as by having over filter
  when then else case between like ilike union intersect except distinct values limit offset lateral group
  count sum avg min max coalesce nullif greatest least cast lower upper length char_length trim substring substr
  concat replace round floor ceil abs now date date_trunc date_part extract to_char row_number rank dense_rank lag
  lead string_agg array_agg json_agg jsonb_agg bool_and bool_or numeric decimal varchar char ceiling trunc mod power sqrt
  left right position strpos split_part ltrim rtrim btrim lpad rpad initcap age to_date to_timestamp stddev variance
  percentile_cont percentile_disc first_value last_value ntile array_length cardinality jsonb_typeof jsonb_array_length
  json_build_object jsonb_build_object version current_database current_schema pg_size_pretty pg_total_relation_size`);

const STARTS_TABLE = words('from join lateral');
const ENDS_TABLES = words('select where group order having limit values');
const IS_SYNTAX = words('from join lateral select values');

function tokenise(sql: string): string[] | undefined {
  if (/--|\/\*/.test(sql)) return undefined;
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < sql.length; ) {
    const token = TOKEN.exec(sql)?.[0];
    if (token === undefined) return undefined;
    if (token.trim()) tokens.push(token.toLowerCase());
  }
  return tokens.at(-1) === ';' ? tokens.slice(0, -1) : tokens;
}

/** PostgreSQL reads `(value).name` as `name(value)`, and `t.name` too when the table `t` is a function's result. */
function hidesCall(tokens: readonly string[]): boolean {
  const levels = [{ query: true, inTables: false }];
  let atTable = false;
  for (const [at, token] of tokens.entries()) {
    const level = levels.at(-1);
    const next = tokens[at + 1];
    if (!level || (token === ')' && next === '.')) return true;
    if (atTable && /^[a-z]/.test(token) && !IS_SYNTAX.has(token) && next === '(') return true;
    if (token === '(') levels.push({ query: atTable, inTables: atTable });
    else if (token === ')') levels.pop();
    else if (ENDS_TABLES.has(token) && tokens[at - 1] !== '.' && tokens[at - 1] !== 'as') {
      Object.assign(level, { query: true, inTables: false });
    } else if (STARTS_TABLE.has(token)) level.inTables = level.query;
    atTable = token === '(' ? atTable : level.inTables && (token === ',' || STARTS_TABLE.has(token));
  }
  return false;
}

export function isReadOnlySql(sql: string): boolean {
  const tokens = tokenise(sql) ?? [];
  const callsUnknown = (token: string, at: number): boolean =>
    tokens[at + 1] === '(' && /^["a-z_]/.test(token) && (!CALLABLE.has(token) || tokens[at - 1] === '.');
  return (
    (tokens[0] === 'select' || tokens[0] === 'with') &&
    !tokens.some((token, at) => token === ';' || WRITES.has(token) || callsUnknown(token, at)) &&
    !hidesCall(tokens)
  );
}
