"""Every metric that a table can show, by name, so that `plan` can refuse a mistyped one."""

_OF_SCORES = ("auc", "eer", "balanced_accuracy", "accuracy", "precision", "recall", "f1")
# By frame, by video, and by video with the unscored ones counted at 0.5.
SCORE_METRICS = tuple(level + name for level in ("", "video_", "listed_") for name in _OF_SCORES)
PAIRED_METRICS = ("auc_gain", "p_gain")  # of video AUC, against another run
BOX_METRICS = ("map", "map50", "box_precision", "box_recall", "box_f1")
BLOCK_METRICS = ("p_mann_whitney", "p_kruskal_wallis", "p_wilcoxon", "p_holm", "median_gain")  # of mAP
COSTS = {"latency_ms": ".1f", "seconds": ".2f", "gflops": ".4g", "deployed_gflops": ".4g"}  # with formats

WITHOUT_TEST_SET = ("parameters", *COSTS)
ONLY_FOR_BOXES = (*BOX_METRICS, *BLOCK_METRICS, "latency_ms")
COMPARING = (*PAIRED_METRICS, *BLOCK_METRICS)
METRICS = (*SCORE_METRICS, *PAIRED_METRICS, *BOX_METRICS, *BLOCK_METRICS, *WITHOUT_TEST_SET)
