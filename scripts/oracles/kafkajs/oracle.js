// The oracle for kafkajs. harness/internal/kafka/partitioner/oracle_test.go describes
// its arguments, input and output.
const fs = require('node:fs')
const vm = require('node:vm')
const { Partitioners } = require('kafkajs')

const questions = fs.readFileSync(0, 'utf8').split('\n').filter(Boolean).map(line => {
  const [count, key] = line.split(' ')
  return {
    topic: 'keys',
    partitionMetadata: Array.from({ length: Number(count) }, (_, partitionId) => ({ partitionId, leader: 1 })),
    message: { key: key === 'nil' ? null : Buffer.from(key, 'hex') },
  }
})

for (const setting of process.argv.slice(3)) {
  // A setting is a call of kafka.producer. This one gives back the partitioner that it was told to use.
  const kafka = { producer: ({ createPartitioner }) => createPartitioner() }
  const partitioner = vm.runInNewContext(setting, { kafka, Partitioners })
  console.log(questions.map(partitioner).join(' '))
}
