# A GEMM loop in the style of Composable Kernel's third pipeline. The LDS writes and the global
# loads that refill their registers are spread over the first matrix instructions, and the LDS
# reads for the next iteration over the last. It suits a loop that prefetches from LDS, so that no
# matrix instruction waits for a read of the same iteration.
version: 1
name: ck-gemm
require: [vmem_read > 0, mfma >= vmem_read]
counts:
  # At least two reads go beside one matrix instruction, and reads take at most half of those.
  reads_per_step: max(2, ceil_div(2 * ds_read, mfma))
  read_steps: ceil_div(ds_read, reads_per_step)
  early_mfmas: max(0, mfma - read_steps)
groups:
  - repeat: vmem_read
    index: load
    groups:
      # A share of the form (i + 1) * n / k - i * n / k spreads the remainder, and sums to n.
      - mask: ds_write
        size: (load + 1) * ds_write / vmem_read - load * ds_write / vmem_read
      - mask: mfma
        size: min(1, (load + 1) * early_mfmas / vmem_read - load * early_mfmas / vmem_read)
      - mask: vmem_read
      - mask: mfma
        size: max(0, (load + 1) * early_mfmas / vmem_read - load * early_mfmas / vmem_read - 1)
  - repeat: read_steps
    groups:
      - {mask: ds_read, size: reads_per_step}
      - {mask: mfma, size: 1}
