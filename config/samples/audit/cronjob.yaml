apiVersion: batch/v1
kind: CronJob
metadata:
  name: audit
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Longer than the Session's own deadline, so that the Job sees how it ends.
      activeDeadlineSeconds: 5400
      podFailurePolicy:
        rules:
        # The Session failed or was cancelled, or an earlier one is unfinished.
        - action: FailJob
          onExitCodes: {operator: In, values: [2, 3, 8]}
      template:
        spec:
          serviceAccountName: audit
          restartPolicy: Never
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: run
            image: rigger
            imagePullPolicy: IfNotPresent
            command:
            - kubectl-rig
            - run
            - audit
            - Audit every namespace but kube-system.
            # One Session for each Job: a Pod that replaces this one attaches to it.
            - --name=$(JOB_NAME)
            # A Session can outlive its Job. No other starts until it has finished.
            - --exclusive
            - --deadline=1h
            # The operator deletes the Session and its report after a week.
            - --ttl=168h
            env:
            - name: JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
            resources:
              requests: {cpu: 10m, memory: 64Mi}
              limits: {memory: 256Mi}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
