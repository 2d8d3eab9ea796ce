import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const CACHE = join(ROOT, 'node_modules', '.cache', 'kafka-rebalance');
const JAVA_SOURCES = join(ROOT, 'harness', 'java');

export function works(command: string, ...args: string[]): boolean {
  return spawnSync(command, args, { stdio: 'ignore' }).status === 0;
}

function run(command: string, args: string[]): void {
  execFileSync(command, args, { stdio: ['ignore', process.stderr, process.stderr] });
}

function digestOf(files: string[]): string {
  const hash = createHash('sha256').update(files.map((file) => readFileSync(file, 'utf8')).join());
  return hash.digest('hex').slice(0, 12);
}

export function hasJava(): boolean {
  return works('javac', '--release', '17', '-version') && works('mvn', '-version');
}

/** A file of arguments for `java`, with the class path of a Maven project's jars and of `sources`, compiled. It is built once. */
function classPathIn(name: string, project: string[], sources: string[]): string {
  const folder = join(CACHE, name);
  const finished = join(folder, 'class-path');
  if (!existsSync(finished)) {
    console.error('Resolving jars through Maven...');
    mkdirSync(folder, { recursive: true });
    const jarList = join(folder, 'jars');
    run('mvn', ['-q', '-B', '-f', ...project, 'dependency:build-classpath', `-Dmdep.outputFile=${jarList}`]);
    const jars = readFileSync(jarList, 'utf8').trim();
    if (sources.length > 0) run('javac', ['-proc:none', '-cp', jars, '-d', folder, ...sources]);
    writeFileSync(finished, `-cp ${JSON.stringify([folder, jars].join(delimiter))}`);
  }
  return finished;
}

/** The same for a folder with a `pom.xml` and Java sources, built anew when they change. */
export function mavenProject(folder: string): string {
  const files = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(folder, entry.name));
  const sources = files.filter((file) => file.endsWith('.java'));
  return classPathIn(`java-${digestOf(files)}`, [join(folder, 'pom.xml')], sources);
}

const oldBroker = (version: string): string =>
  classPathIn(`kafka-${version}`, [join(JAVA_SOURCES, 'old-broker.xml'), `-Dkafka.version=${version}`], []);

export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

/** Arguments for `java`. Logs go to standard error, in the layout of Kafka's own scripts. */
const argsFor = (classPath: string, mainClass: string, flags: string[]): string[] => [
  ...flags,
  '-XX:-UsePerfData',
  '-Duser.timezone=UTC',
  `-Dlog4j2.configurationFile=${join(JAVA_SOURCES, 'log4j2.properties')}`,
  `@${classPath}`,
  mainClass,
];

export const javaArgs = (mainClass: string, flags = QUICK_START, oldVersion?: string): string[] =>
  argsFor(oldVersion ? oldBroker(oldVersion) : mavenProject(JAVA_SOURCES), mainClass, flags);

export const frameworkArgs = (name: string): string[] => [
  ...argsFor(mavenProject(join(JAVA_SOURCES, 'frameworks')), 'Framework', QUICK_START),
  name,
  CACHE,
];

export const springBootArgs = (): string[] => [
  ...argsFor(mavenProject(join(JAVA_SOURCES, 'spring-boot')), 'SpringBootMember', [...QUICK_START, '-Xmx192m']),
  CACHE,
  join(ROOT, 'examples', 'spring', 'KeyOrderedBatch.java'),
];

/** Builds the Go program in that folder, and returns its file. */
export function goProgram(folder: string): string {
  const file = join(CACHE, `go-${basename(folder)}`);
  run('go', ['build', '-C', folder, '-o', file]);
  return file;
}

/** A Node that can run @platformatic/kafka 2: this one, or one from conda-forge where micromamba is installed. */
export function newNode(): string | undefined {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 24 || (major === 24 && minor >= 6) || (major === 22 && minor >= 22)) return process.execPath;
  const prefix = join(CACHE, 'node');
  const node = join(prefix, 'bin', 'node');
  if (!existsSync(node) && works('micromamba', '--version')) {
    console.error('Installing Node 24 from conda-forge...');
    works('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'nodejs>=24.6,<25');
  }
  return existsSync(node) ? node : undefined;
}

/**
 * A Python with confluent-kafka, which carries librdkafka, and with kafka-python and aiokafka. A file marks a finished install:
 * each member's start asks, and running Python to find out would hold up every test in the process.
 */
export function pythonWithClients(): string | undefined {
  const requirements = join(ROOT, 'harness', 'members', 'requirements.txt');
  const prefix = join(CACHE, `python-${digestOf([requirements])}`);
  const [python, finished] = [join(prefix, 'bin', 'python'), join(prefix, 'finished')];
  if (!existsSync(finished) && works('python3', '-m', 'venv', prefix)) {
    console.error('Installing the Python clients...');
    if (works(python, '-m', 'pip', 'install', '-r', requirements)) writeFileSync(finished, '');
  }
  return existsSync(finished) ? python : undefined;
}

const CONFLUENT_JS = '@confluentinc/kafka-javascript';

/**
 * Where Confluent's JavaScript client is installed. Its prebuilt binary comes from outside the registry, so where micromamba is
 * installed, it is compiled against conda-forge's librdkafka instead.
 */
export function confluentJs(): string | undefined {
  const prefix = join(CACHE, 'confluent-js');
  const [folder, finished] = [join(prefix, 'node_modules', CONFLUENT_JS), join(prefix, 'finished')];
  if (existsSync(finished)) return folder;
  console.error("Installing Confluent's JavaScript client...");
  const library = join(prefix, 'librdkafka');
  const compiled = {
    BUILD_LIBRDKAFKA: '0',
    npm_config_nodedir: join(process.execPath, '..', '..'),
    npm_config_build_from_source: 'true',
    CPLUS_INCLUDE_PATH: [join(library, 'include'), join(library, 'include', 'librdkafka')].join(delimiter),
    LDFLAGS: `-L${join(library, 'lib')} -Wl,-rpath,${join(library, 'lib')}`,
  };
  works('npm', 'install', '--no-save', '--ignore-scripts', '--prefix', prefix, `${CONFLUENT_JS}@1.11.1`);
  const hasLibrary = works('micromamba', 'create', '-y', '-q', '-p', library, '-c', 'conda-forge', 'librdkafka>=2.14');
  const env = { ...process.env, ...(hasLibrary && compiled) };
  spawnSync('npm', ['rebuild', '--prefix', prefix, CONFLUENT_JS], { stdio: 'ignore', env });
  if (works(process.execPath, '-e', `require(${JSON.stringify(folder)})`)) writeFileSync(finished, '');
  return existsSync(finished) ? folder : undefined;
}

function onPath(names: string[]): string | undefined {
  const files = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return files.find((file) => existsSync(file));
}

export const findChromium = (): string | undefined =>
  process.env.CHROMIUM ?? onPath(['chromium', 'chromium-browser', 'google-chrome']);
export const findFirefox = (): string | undefined => process.env.FIREFOX ?? onPath(['firefox-esr', 'firefox']);
export const findBurrow = (): string | undefined => onPath(['Burrow']);
