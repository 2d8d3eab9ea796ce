import { decrypt, parseJks, parsePkcs12 } from 'jks-js';
import forge from 'node-forge';

const pem = (label: string, der: Buffer): string =>
  `-----BEGIN ${label}-----\n${der.toString('base64')}\n-----END ${label}-----\n`;

/** With `keyPassword`, the first key and its chain. Without, every certificate that Java would trust. */
export function jksToPem(bytes: Buffer, password: string, keyPassword: string | undefined): string {
  const entries = parseJks(bytes, password);
  if (keyPassword === undefined)
    return entries.map((entry) => pem('CERTIFICATE', ('cert' in entry ? entry.cert : entry.chain[0]).value)).join('');
  const own = entries.find((entry) => 'chain' in entry);
  return own
    ? decrypt(own.protectedPrivateKey, keyPassword) + own.chain.map(({ value }) => pem('CERTIFICATE', value)).join('')
    : '';
}

/** Every key and certificate, with a key's own certificate first. The library's `toPem` needs an alias on each. */
export function pkcs12ToPem(bytes: Buffer, password: string): string {
  const bags = parsePkcs12(bytes, password) as unknown as forge.pkcs12.Bag[];
  const { pki, asn1 } = forge;
  const isOwn = ({ attributes }: forge.pkcs12.Bag): number => Number(Boolean(attributes.localKeyId));
  return bags
    .sort((left, right) => isOwn(right) - isOwn(left))
    .map(({ type, cert, key, asn1: unparsed }) => {
      // It parses only what is RSA.
      const parsed = cert ? pki.certificateToAsn1(cert) : key && pki.wrapRsaPrivateKey(pki.privateKeyToAsn1(key));
      const der = Buffer.from(asn1.toDer(parsed ?? unparsed).getBytes(), 'binary');
      return pem(type === pki.oids.certBag ? 'CERTIFICATE' : 'PRIVATE KEY', der);
    })
    .join('');
}
