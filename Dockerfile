FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json tsdown.config.ts ./
COPY scripts scripts
COPY src src
RUN npm run build
# The command's libraries are bundled, except AWS's signer for MSK. Keep only that, at its locked version.
RUN npm pkg delete devDependencies peerDependencies peerDependenciesMeta scripts \
  && npm pkg set 'dependencies.aws-msk-iam-sasl-signer-js=*' \
  && npm prune --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY examples examples
COPY LICENSE ./
# monitor writes only its state file, so with this volume the root file system can be read-only.
RUN install -d -o 1000 -g 1000 /state
ENV XDG_STATE_HOME=/state
VOLUME /state
# Kubernetes can verify runAsNonRoot only for a number. This is the image's user "node".
USER 1000:1000
EXPOSE 9464
ENTRYPOINT ["node", "/app/dist/cli.js"]
CMD ["monitor", "--listen", "0.0.0.0:9464"]
