import { type Entry, entryOf, type Unit } from '../unit.ts';
import type { Tree } from './tree.ts';

/** Reads a file that stands inside another, from this line on. */
export type ReadEmbedded = (text: string, name: string, firstLine: number) => Unit[];

const variableOf = ([key, { text, line }]: [string, Tree]): Entry => ({
  ...entryOf(key, text, line),
  notation: 'yaml',
});

/** `NAME: value`, `- NAME=value` or `- { name, value }`. A variable without a value is set from outside. */
function variablesIn(tree: Tree): Entry[] {
  return tree.children.map(([key, item]): Entry => {
    if (!Array.isArray(tree.value)) return variableOf([key, item]);
    const [, name, value] = item.text?.match(/^([^=]*)(?:=(.*))?$/s) ?? [];
    const entry = entryOf(name ?? item.at('name').text ?? '', value ?? item.at('value').text, item.line);
    return { ...entry, notation: name === undefined ? 'name-and-value' : 'list' };
  });
}

/** The variables that come from the pod's own name or address, also by way of others. */
function linesFromPodName(variables: Tree): Set<number> {
  const [names, lines] = [new Set(['HOSTNAME']), new Set<number>()];
  for (const [, item] of variables.children) {
    const field = item.at('valueFrom', 'fieldRef', 'fieldPath').text ?? '';
    const used = [...(item.at('value').text ?? '').matchAll(/\$[({](\w+)/g)];
    if (!/^(metadata\.(name|uid)|status\.podIP)$/.test(field) && !used.some(([, name]) => names.has(name))) continue;
    names.add(item.at('name').text ?? '');
    lines.add(item.line);
  }
  return lines;
}

/** The lists under `containers`, at whatever depth a kind of workload has them. */
function containersIn(tree: Tree, depth = 0): Tree[] {
  return tree.children.flatMap(([key, child]) => {
    if (key === 'containers') return child.children.map(([, container]) => container);
    // Red Hat's ClowdApp has one container in each of its deployments.
    if (key === 'deployments') return child.children.map(([, each]) => each.at('podSpec'));
    return depth < 6 && /^(spec|template|jobTemplate)$/.test(key) ? containersIn(child, depth + 1) : [];
  });
}

const HOLDS_OBJECTS = new Map<string | undefined, string>([
  ['List', 'items'],
  ['Template', 'objects'],
]);

const isFile = ([key, item]: [string, Tree]): boolean =>
  /\n./.test(item.text ?? '') || /\.(ya?ml|properties|json|env)$/.test(key);

/** The programs in a Compose file or in Kubernetes manifests. Undefined for any other YAML. */
export function unitsInContainers(documents: Tree[], file: string, readEmbedded: ReadEmbedded): Unit[] | undefined {
  const services = documents.flatMap((document) => document.at('services').children);
  if (services.some(([, service]) => ['image', 'build', 'environment'].some((key) => service.at(key).value))) {
    // What else a service has, such as its command, may still name a setting.
    return services.map(([name, service]) => ({
      file,
      name,
      entries: [...variablesIn(service.at('environment')), ...service.at('command').entries()],
    }));
  }

  const objects = documents.flatMap((each) => {
    const list = HOLDS_OBJECTS.get(each.at('kind').text);
    return list ? each.at(list).children.map(([, item]) => item) : each;
  });
  if (!objects.some((each) => each.at('kind').text && (each.at('apiVersion').text || each.at('metadata').value)))
    return undefined;
  const nameOf = (object: Tree): string => object.at('metadata', 'name').text ?? String(object.at('kind').text);
  const dataOf = (object: Tree): [string, Tree][] =>
    object.at(object.at('kind').text === 'Secret' ? 'stringData' : 'data').children;
  const variablesOf = (object: Tree): Entry[] =>
    dataOf(object).flatMap((pair) => (isFile(pair) ? [] : variableOf(pair)));
  const holders = new Map(objects.filter((each) => dataOf(each).length > 0).map((each) => [nameOf(each), each]));
  const used = new Set<Tree | undefined>();

  const workloads = objects.flatMap((object) =>
    containersIn(object).map((container, at, all): Unit => {
      const inherited = container.at('envFrom').children.flatMap(([, source]) => {
        const holder = holders.get(source.at('configMapRef', 'name').text ?? source.at('secretRef', 'name').text ?? '');
        used.add(holder);
        return holder ? variablesOf(holder) : [];
      });
      const name = all.length > 1 ? `${nameOf(object)}/${container.at('name').text ?? at}` : nameOf(object);
      return {
        file,
        name,
        ...(object.at('kind').text === 'Deployment' && { newInEachPod: linesFromPodName(container.at('env')) }),
        entries: [...inherited, ...variablesIn(container.at('env')), ...container.at('args').entries()],
      };
    }),
  );
  const others = objects.flatMap((object): Unit[] => {
    const [name, kind] = [nameOf(object), object.at('kind').text];
    if (kind === 'KafkaConnect' || kind === 'KafkaConnector') {
      return [
        {
          file,
          name,
          entries: object.at('spec', 'config').entries(),
          role: kind === 'KafkaConnect' ? 'connect-worker' : 'connector',
        },
      ];
    }
    if (dataOf(object).length === 0)
      return containersIn(object).length > 0 ? [] : [{ file, name, entries: object.entries() }];
    const files = dataOf(object)
      .filter(isFile)
      .flatMap(([key, { text = '', line }]) => readEmbedded(text, `${name}/${key}`, line + 1));
    return used.has(object) ? files : [{ file, name, entries: variablesOf(object) }, ...files];
  });
  return [...workloads, ...others];
}
