extends: [lowering/systemz]
