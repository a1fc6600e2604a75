# RQ or Celery workers on Redis, with jobs that take minutes. Each pod runs one job at a time.
#
# redis_exporter gives the list's length when it is run with --check-single-keys=rq:queue:videos. For Celery, the list
# has the queue's name. jobs_running is a gauge that each worker exports; docs/queues.md shows how.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: video-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: video-worker}
  minReplicas: 0
  maxReplicas: 40
  signals:
    - name: videos
      queueDepth:
        # Waiting plus running jobs. Redis deletes an empty list, so its series goes. That reads as 0 only while
        # redis_up is 1; with Redis or the exporter down it is no data. Do not use absentMeansZero here.
        query: >-
          (max(redis_key_size{job="redis", key="rq:queue:videos"}) or 0 * max(redis_up{job="redis"} == 1))
          + (sum(jobs_running{app="video-worker"}) or 0 * max(redis_up{job="redis"} == 1))
        # 1 / the mean length of a job, here 3 minutes.
        throughputPerReplica: 0.0056
        # At most a pod's start-up time, so that each waiting job gets a worker. 2m costs less, and jobs wait longer.
        drainWithin: 1m
  scaleIn:
    # Only idle pods are removed. A pod with no series counts as busy.
    busyPodsQuery: sum by (pod) (jobs_running{app="video-worker"})
    # So they can all go in one step.
    stepPercent: 100
