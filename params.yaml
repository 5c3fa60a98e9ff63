# Every setting. An empty one takes the profile's value. docs/settings.md explains them all.

profile:             # demo | quick | paper. Empty means demo with no dataset, and quick with one
tables: all          # or a list, such as [famdnet_t5]
seed: 0              # of sampling and training

datasets:            # each dataset's folder, as downloaded. Empty means absent
  ffpp:
  celebdf:
  dfdc:
  wilddeepfake:
  own:               # a folder with real/ and fake/, or a CSV
train_on:            # papers | own. Empty means own when that is the only dataset
splits: {seed: 0, val: 0.15, test: 0.15}   # for the splits that a dataset does not give
demo: {seed: 0, people: 24, frames: 20}    # the synthetic data used when no dataset is set

frames:
  decoder: av        # av | decord
  max_failed: 0.1    # the share of a dataset's videos that may be unreadable before its stage fails
  stride:            # every Nth frame
  budget:            # at most this many a video; 0 for no limit
  scenes:            # whole frames kept per video, for box detectors
  ffpp: {stride: null, budget: null, scenes: null}   # the same for one dataset
  celebdf: {stride: null, budget: null, scenes: null}
  dfdc: {stride: null, budget: null, scenes: null}
  wilddeepfake: {stride: null, budget: null, scenes: null}
  own: {stride: null, budget: null, scenes: null}

faces:
  detector:          # retinaface | retinaface_r50 | mtcnn
  weights:           # a file, instead of downloading the detector's published weights
  margin: 1.3

degrade:
  store: []          # variants to store for every video, such as [lq, jpeg_3]
  seed: 0
variants:
  lq: {kind: x264, amount: 40}             # CRF. The tables' low quality
  jpeg_1: {kind: jpeg, amount: 90}         # quality
  jpeg_2: {kind: jpeg, amount: 70}
  jpeg_3: {kind: jpeg, amount: 50}
  jpeg_4: {kind: jpeg, amount: 30}
  jpeg_5: {kind: jpeg, amount: 10}
  blur_1: {kind: blur, amount: 0.5}        # sigma in pixels
  blur_2: {kind: blur, amount: 1}
  blur_3: {kind: blur, amount: 2}
  blur_4: {kind: blur, amount: 3}
  blur_5: {kind: blur, amount: 5}
  noise_1: {kind: noise, amount: 2}        # sigma in grey levels
  noise_2: {kind: noise, amount: 5}
  noise_3: {kind: noise, amount: 10}
  noise_4: {kind: noise, amount: 20}
  noise_5: {kind: noise, amount: 40}
  downscale_1: {kind: downscale, amount: 1.5}   # factor
  downscale_2: {kind: downscale, amount: 2}
  downscale_3: {kind: downscale, amount: 3}
  downscale_4: {kind: downscale, amount: 4}
  downscale_5: {kind: downscale, amount: 8}
  exposure_1: {kind: exposure, amount: -1}      # stops
  exposure_2: {kind: exposure, amount: -2}
  exposure_3: {kind: exposure, amount: -3}
  exposure_4: {kind: exposure, amount: -4}
  exposure_5: {kind: exposure, amount: -5}

model:               # FAMDnet
  n_filters: 4
  n_stacks:
  backbone:          # one of timm's EfficientNets
  input_size:
  pretrained:        # true | false | a folder with the backbone's model.safetensors

train:
  epochs:
  batch_size:
  learning_rate:
  frames_per_video:

hardware:            # changing these reruns nothing
  jobs:              # videos at a time. Empty means one per core
  scheduler:         # a Dask scheduler's address, to crop on a cluster
  stall_seconds: 300 # a video that gives no frame for this long is given up, and tried again next time
  device: auto       # auto | cpu | mps | cuda | cuda:N
  workers:           # loader threads
  deterministic: false
  precision: auto    # auto | float32 | bfloat16 | float16
  cuda_graphs: true
  tune:              # compile and search for kernels. Empty means for long runs on CUDA
  max_batch:         # split larger batches
  checkpoint_seconds: 300
