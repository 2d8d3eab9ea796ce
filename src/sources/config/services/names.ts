import type { ConsumerConfig } from '../../../diagnose/settings/consumer-config.ts';
import { applicationOf } from '../applications.ts';

const SOURCES = /(^|\/)src\/main\/.*/;

/** The folder of a Maven or Gradle module, or else the file's own. */
export const moduleOf = (file: string): string => file.replace(SOURCES.test(file) ? SOURCES : /\/?[^/]*$/, '');

export const stemOf = (file: string): string => file.replace(/.*\//, '').replace(/(?<=.)\.\w+$/, '');

export const serviceNameOf = (file: string): string =>
  moduleOf(file)
    .replace(/(^|\/)src$/, '')
    .replace(/.*\/|^\.+$/, '');

/** Its group, and else its service and file. A section's name, such as ConsumerConfig, is the same in every service. */
export function nameInFolder({ name, groupId, at: { file } }: ConsumerConfig): string {
  if (!/^(kafka\.?)?(consumer(config|settings|options)?)?$/i.test(name)) return name;
  if (groupId && /^[\w.-]{1,255}$/.test(groupId)) return groupId;
  const service = serviceNameOf(file);
  return (applicationOf(file) && service) || [service, stemOf(file)].filter(Boolean).join('/');
}
