# A GEMM loop whose tiles go from memory straight to LDS, so that it has no LDS writes. Half of the LDS
# reads come first, to feed the matrix unit. Then each transfer starts behind one MFMA, as early as the
# unit can hide it, with a share of the other reads.
version: 1
name: dma-gemm
require: [vmem_read > 0, mfma >= vmem_read, ds_write == 0]
counts:
  first_reads: ceil_div(ds_read, 2)
  reads_per_step: ceil_div(ds_read - first_reads, vmem_read)
groups:
  - {mask: ds_read, size: first_reads}
  - repeat: vmem_read
    groups:
      - {mask: mfma}
      - {mask: vmem_read}
      - {mask: ds_read, size: reads_per_step}
  - {mask: mfma, size: mfma}
