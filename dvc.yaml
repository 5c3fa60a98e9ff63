# `plan` turns params.yaml into one small file per stage, with a hash of the code that the stage runs.
# Each stage depends on its own file, so a change reruns only what it affects. See docs/pipeline.md.
stages:
  plan:
    cmd: python -m fakeline.stages.plan
    always_changed: true
    params:
      - params.yaml:
    outs:
      - cache/plan

  catalog:
    cmd: python -m fakeline.stages.catalog
    always_changed: true  # raw data is never a dependency: DVC would hash all of it
    deps:
      - cache/plan/catalog.json
    outs:
      - cache/catalog

  frames:
    foreach: ${datasets}
    do:
      cmd: python -m fakeline.stages.frames ${key}
      deps:
        - cache/plan/frames/${key}.json
        - cache/catalog/${key}
      outs:
        - cache/frames/${key}

  align:
    foreach: ${datasets}
    do:
      cmd: python -m fakeline.stages.align ${key}
      deps:
        - cache/plan/align/${key}.json
        - cache/frames/${key}
      outs:
        - cache/align/${key}

  degrade:
    foreach: ${datasets}
    do:
      cmd: python -m fakeline.stages.degrade ${key}
      deps:
        - cache/plan/degrade/${key}.json
        - cache/catalog/${key}
        - cache/align/${key}
      outs:
        - cache/degrade/${key}

  shard:
    foreach: ${datasets}
    do:
      cmd: python -m fakeline.stages.shard ${key}
      deps:
        - cache/plan/shard/${key}.json
        - cache/catalog/${key}
        - cache/align/${key}
        - cache/degrade/${key}
      outs:
        - cache/shard/${key}

  resample:
    foreach: ${datasets}
    do:
      cmd: python -m fakeline.stages.resample ${key}
      deps:
        - cache/plan/resample/${key}.json
        - cache/shard/${key}
      outs:
        - cache/resample/${key}

  train:
    foreach: [famdnet, fmsi, yolov9_arc, spectranet, extra]
    do:
      cmd: python -m fakeline.stages.train ${item}
      deps:
        - cache/plan/train/${item}.json
        - cache/resample
      outs:
        - cache/train/${item}

  evaluate:
    foreach: [famdnet, fmsi, yolov9_arc, spectranet, extra]
    do:
      cmd: python -m fakeline.stages.evaluate ${item}
      deps:
        - cache/plan/evaluate/${item}.json
        - cache/resample
        - cache/train/${item}
      outs:
        - cache/evaluate/${item}

  report:
    cmd: python -m fakeline.stages.report
    deps:
      - cache/plan/report.json
      - cache/shard
      - cache/resample
      - cache/train
      - cache/evaluate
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
