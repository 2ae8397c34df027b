- insert:
    - id: dsh-wasm
      name: "@dsh-wasm/dsh-bridge"
