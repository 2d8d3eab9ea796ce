import { invalidAt } from '../../text/error.ts';
import { COLOUR_CODE } from '../colour-code.ts';
import { type Header, possibleRows, type Row, readHeader, toRow, wordsOf } from './table.ts';

export interface PlacedRow extends Row {
  line: number;
}

export const isBlank = (cell: string | undefined): cell is undefined | '' | '-' => !cell || cell === '-';
const isCount = (cell: string | undefined): boolean => /^\d+$/.test(cell ?? '');
const isOffset = (cell: string | undefined): boolean => isBlank(cell) || /^(-?\d[\d,]*|unknown)$/.test(cell);

function isValid(row: Row): boolean {
  if (row.topic === undefined) return isCount(row.count) && !isBlank(row.member);
  const named = isCount(row.partition) ? /^\S+$/.test(row.topic) : row.partition === '-' && row.topic === '-';
  return named && [row.offset, row.end, row.lag].every(isOffset);
}

/** A damaged row must not be skipped as a stray line would be: a partition would silently lose its owner. */
function resemblesRow(header: Header, line: string): boolean {
  const row = toRow(header, header.separator ? line.split(header.separator) : wordsOf(line));
  if (row.topic === undefined) return /^\/[\da-f.:]+$/.test(wordsOf(line)[header.columns.indexOf('member') + 1] ?? '');
  const numbers = [row.partition, row.offset, row.end, row.lag].filter((cell) => /^(-|-?[\d.]+)$/.test(cell ?? ''));
  return numbers.length >= 3 && /\w/.test(row.topic);
}

/** The rows of every table in the text, among any other lines and in any order. */
export function readTables(text: string, file: string): { headers: Header[]; rows: PlacedRow[]; headerLine: number } {
  const lines = text
    .replace(COLOUR_CODE, '')
    .replaceAll('\u00a0', ' ')
    .split(/\r\n?|\n/);
  const headerAt = new Map<number, Header>();
  const distinct = new Map<string, Header>();
  lines.forEach((line, index) => {
    const header = distinct.get(line) ?? readHeader(line);
    if (!header) return;
    headerAt.set(index, header);
    distinct.set(line, header);
  });
  const headers = [...distinct.values()];
  const usable = headers.filter(({ columns }) => columns.includes('member'));
  const layouts = [...new Map(usable.map((header) => [header.columns.join(), header])).values()];
  const rows: PlacedRow[] = [];
  let current = usable[0];
  // rpk names the group above its table.
  let titledGroup: string | undefined;

  for (let index = 0; current && index < lines.length; index++) {
    const line = lines[index];
    const header = headerAt.get(index);
    if (header?.columns.includes('member')) current = header;
    if (header || !/\w/.test(line)) continue;
    titledGroup = line.match(/^GROUP\s+(\S+)\s*$/)?.[1] ?? titledGroup;
    const row = firstValid([current, ...layouts], line);
    if (row) rows.push({ group: titledGroup, ...row, line: index + 1 });
    else if (resemblesRow(current, line)) {
      const fix = 'Save the output straight to a file, so that no line is cut, wrapped or edited.';
      throw invalidAt(file, index + 1, `this row does not fit its header. ${fix}`);
    }
  }
  const [first = 0] = headerAt.keys();
  return { headers, rows, headerLine: first + 1 };
}

function firstValid(headers: Header[], line: string): Row | undefined {
  for (const header of headers) for (const row of possibleRows(header, line)) if (isValid(row)) return row;
  return undefined;
}
