# An empty setting takes the profile's value. docs/settings.md explains them all.

profile:             # demo | quick | paper. Empty means demo with no dataset, and quick with one
tables: all          # or a list, such as [famdnet_t5, fmsi_f3, head_to_head]
compare: []          # more rows for the tables: timm models, methods in plugins/, or CSV files of scores
seed: 0              # of sampling and training
seeds:               # how many, counting from it, where a paper averages over seeds

datasets:            # each dataset's folder, as downloaded, under any name. With no path at all, the demo runs
  ffpp:
  celebdf:
  dfdc:
  wilddeepfake:
  own:               # a folder with real/ and fake/, or a CSV
train_on:            # one or more of them, for every detector. Empty means that each paper takes its own
splits:
  seed: 0            # this and the two shares are for the splits that a dataset does not give
  val: 0.15
  test: 0.15
  ffpp:              # a folder with FaceForensics++'s three split files, instead of downloading them
demo: {seed: 0, people: 24, frames: 20}   # the synthetic data used when no dataset is set

frames:
  decoder: av        # av | decord
  max_failed: 0.1    # the share of a dataset's videos that may be unreadable before its stage fails
  stride:            # every Nth frame
  budget:            # at most this many a video; 0 for no limit
  scenes:            # whole frames kept per video, for box detectors
  ffpp: {stride: null, budget: null, scenes: null}   # the same for one dataset, under its name
  celebdf: {stride: null, budget: null, scenes: null}
  dfdc: {stride: null, budget: null, scenes: null}
  wilddeepfake: {stride: null, budget: null, scenes: null}
  own: {stride: null, budget: null, scenes: null}

faces:
  detector:          # retinaface | retinaface_r50 | mtcnn
  weights:           # a file, instead of downloading the detector's published weights
  margin: 1.3

degrade:
  store: []          # variants to store for every video, such as [hq, lq, jpeg_3]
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
  streams: both      # both | rgb | frequency
  fusion: true
  simam: true
  n_stacks:
  backbone:          # one of timm's EfficientNets
  input_size:
  dropout:
  drop_path:
  pretrained:        # true | false | a folder with the backbone's model.safetensors
fmsi:
  sfa: true
  hfc: true
  mask_ratio: 0.3
  mask_probability:  # the share of training images that are masked
  sfa_blocks:        # the ViT blocks that the attention follows, such as [3, 6, 9, 12]
  hfc_width:
  backbone:          # one of timm's ViTs
  depth:
  input_size:
  pretrained:
yolov9_arc:
  akconv:
  cbam:
  auxiliary:         # this and width hold for YOLOv9 and YOLOv9-AKConv too
  width:
  input_size:        # of every box detector
spectranet:
  fourier: false
  fourier_width:
  backbone:          # any timm classifier
  input_size:
  dropout:
  pretrained:
baselines: {}        # options of the other networks, such as {yolov5: {depth: 0.33}, resnet18: {pretrained: false}}

evaluate:
  draws: 3           # of FAMDnet's cross-dataset test,
  draw_frames: 20000 # each with this many frames of a class
  robustness_frames: # per video
  blocks: 40         # of the test set, for YOLOv9-ARC's statistical tests
  bootstrap: 1000    # draws for an interval

hardware:            # changing these reruns nothing
  jobs:              # videos at a time. Empty means one per core
  scheduler:         # a Dask scheduler's address, to crop on a cluster
  runs_per_device:   # training runs at a time on each GPU, or on the CPU
  stall_seconds: 300 # a video that gives no frame for this long is given up, and tried again next time
  preflight: true    # check the device, weights and disk before cropping, as `fakeline doctor` does
  device: auto       # auto | cpu | mps | cuda | cuda:N
  workers:           # loader threads
  deterministic: false
  precision: auto    # auto | float32 | bfloat16 | float16
  cuda_graphs: true
  tune:              # compile and search for kernels. Empty means for long runs on CUDA
  max_batch:         # split larger batches
  checkpoint_seconds: 300

train:               # the first four hold for every run that has no value of its own
  epochs:
  batch_size:
  learning_rate:
  frames_per_video:
  # Any protocol or method may have a section, with any key of docs/settings.md. With -S, a new key needs a +.
  famdnet: {epochs: null, batch_size: null, learning_rate: null, weight_decay: null}
  fmsi: {epochs: null, batch_size: null, learning_rate: null, weight_decay: null}
  yolov9_arc: {epochs: null, batch_size: null, learning_rate: null, weight_decay: null}
  spectranet: {epochs: null, batch_size: null, learning_rate: null, weight_decay: null}
