# `plan` turns params.yaml into one small file per stage, with a hash of the code that the stage runs.
# Each stage depends on its own file, so a change reruns only what it affects. See docs/pipeline.md.
vars:
  - per_dataset: [ffpp, celebdf, dfdc, wilddeepfake, own]
  - per_detector: [famdnet, fmsi, yolov9_arc, spectranet, extra]

stages:
  plan:
    cmd: python -m stages.plan
    always_changed: true
    params:
      - params.yaml:
    outs:
      - cache/plan

  catalog:
    cmd: python -m stages.catalog
    always_changed: true  # raw data is never a dependency: DVC would hash all of it
    deps:
      - cache/plan/catalog.json
    outs:
      - cache/catalog

  frames:
    foreach: ${per_dataset}
    do:
      cmd: python -m stages.frames ${item}
      deps:
        - cache/plan/frames/${item}.json
        - cache/catalog/${item}
      outs:
        - cache/frames/${item}

  align:
    foreach: ${per_dataset}
    do:
      cmd: python -m stages.align ${item}
      deps:
        - cache/plan/align/${item}.json
        - cache/frames/${item}
      outs:
        - cache/align/${item}

  degrade:
    foreach: ${per_dataset}
    do:
      cmd: python -m stages.degrade ${item}
      deps:
        - cache/plan/degrade/${item}.json
        - cache/catalog/${item}
        - cache/align/${item}
      outs:
        - cache/degrade/${item}

  shard:
    foreach: ${per_dataset}
    do:
      cmd: python -m stages.shard ${item}
      deps:
        - cache/plan/shard/${item}.json
        - cache/catalog/${item}
        - cache/align/${item}
        - cache/degrade/${item}
      outs:
        - cache/shard/${item}

  resample:
    foreach: ${per_dataset}
    do:
      cmd: python -m stages.resample ${item}
      deps:
        - cache/plan/resample/${item}.json
        - cache/shard/${item}
      outs:
        - cache/resample/${item}

  train:
    foreach: ${per_detector}
    do:
      cmd: python -m stages.train ${item}
      deps:
        - cache/plan/train/${item}.json
        - cache/resample/ffpp
        - cache/resample/celebdf
        - cache/resample/dfdc
        - cache/resample/wilddeepfake
        - cache/resample/own
      outs:
        - cache/train/${item}

  evaluate:
    foreach: ${per_detector}
    do:
      cmd: python -m stages.evaluate ${item}
      deps:
        - cache/plan/evaluate/${item}.json
        - cache/resample/ffpp
        - cache/resample/celebdf
        - cache/resample/dfdc
        - cache/resample/wilddeepfake
        - cache/resample/own
        - cache/train/${item}
      outs:
        - cache/evaluate/${item}

  report:
    cmd: python -m stages.report
    deps:
      - cache/plan/report.json
      - cache/shard/ffpp
      - cache/shard/celebdf
      - cache/shard/dfdc
      - cache/shard/wilddeepfake
      - cache/shard/own
      - cache/resample/ffpp
      - cache/resample/celebdf
      - cache/resample/dfdc
      - cache/resample/wilddeepfake
      - cache/resample/own
      - cache/train/famdnet
      - cache/train/fmsi
      - cache/train/yolov9_arc
      - cache/train/spectranet
      - cache/train/extra
      - cache/evaluate/famdnet
      - cache/evaluate/fmsi
      - cache/evaluate/yolov9_arc
      - cache/evaluate/spectranet
      - cache/evaluate/extra
    outs:
      - results/report.html  # these two show the datasets' faces, and so stay out of git
      - results/figures
      # git keeps what people edit, since an edit through a hardlink would alter DVC's cache
      - results/tables: {cache: false}
      - results/curves: {cache: false}
      - results/measurements.csv: {cache: false}
    metrics:
      - results/metrics.json:
          cache: false

plots:
  - FAMDnet loss: {x: epoch, y: {results/curves/famdnet.csv: [train_loss, val_loss]}}
  - FAMDnet validation: {x: epoch, y: {results/curves/famdnet.csv: [val_auc]}}
  - FMSI loss: {x: epoch, y: {results/curves/fmsi.csv: [train_loss, val_loss]}}
  - FMSI validation: {x: epoch, y: {results/curves/fmsi.csv: [val_auc]}}
  - YOLOv9-ARC loss: {x: epoch, y: {results/curves/yolov9_arc.csv: [train_loss, val_loss, train_box, train_class, train_dfl]}}
  - YOLOv9-ARC validation: {x: epoch, y: {results/curves/yolov9_arc.csv: [val_map, val_map50, val_precision, val_recall, val_f1]}}
  - SpectraNet loss: {x: epoch, y: {results/curves/spectranet.csv: [train_loss, val_loss]}}
  - SpectraNet validation: {x: epoch, y: {results/curves/spectranet.csv: [val_auc]}}
