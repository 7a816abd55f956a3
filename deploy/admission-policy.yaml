# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sizes.pipefit.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - pipefit.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - sizedruns
      - sizeprofiles
  matchConditions:
  - name: resized
    expression: oldObject == null || object.kind == 'SizeProfile' || ['pipeline', 'resources', 'steps'].exists(f, dyn(object).spec[?f] != dyn(oldObject).spec[?f])
  variables:
  - name: spec
    expression: dyn(object).spec
  - name: sizes
    expression: |-
      (object.kind == 'SizeProfile' ? [{'at': dyn('spec'), 'is': variables.spec}] :
        (has(variables.spec.resources) ? [{'at': dyn('spec.resources'), 'is': variables.spec.resources}] : []) +
        (has(variables.spec.steps) ?
          variables.spec.steps.map(k, {'at': dyn('spec.steps.' + k), 'is': variables.spec.steps[k]}) : []))
  - name: amounts
    expression: 'variables.sizes.map(s, {''at'': s.at, ''is'': s.is, ''amounts'': dyn((has(s.is.cpu) ? [{''field'': ''cpu'', ''resource'': ''cpu'', ''text'': (type(s.is.cpu) == map || type(s.is.cpu) == list ? ''...'' : string(s.is.cpu))}] : []) + (has(s.is.memory) ? [{''field'': ''memory'', ''resource'': ''memory'', ''text'': (type(s.is.memory) == map || type(s.is.memory) == list ? ''...'' : string(s.is.memory))}] : []) + (has(s.is.gpu) ? [{''field'': ''gpu'', ''resource'': ''nvidia.com/gpu'', ''text'': (type(s.is.gpu) == map || type(s.is.gpu) == list ? ''...'' : string(s.is.gpu))}] : []) + (has(s.is.sharedMemory) ? [{''field'': ''sharedMemory'', ''resource'': ''memory'', ''text'': (type(s.is.sharedMemory) == map || type(s.is.sharedMemory) == list ? ''...'' : string(s.is.sharedMemory))}] : []) + (has(s.is.oomRetry) ? [{''field'': ''oomRetry.maxMemory'', ''resource'': ''memory'', ''text'': (type(s.is.oomRetry.maxMemory) == map || type(s.is.oomRetry.maxMemory) == list ? ''...'' : string(s.is.oomRetry.maxMemory))}] : []) + (has(s.is.requests) ? s.is.requests.map(r, {''field'': ''requests.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.requests[r]) == map || type(s.is.requests[r]) == list ? ''...'' : string(s.is.requests[r]))}) : []) + (has(s.is.limits) ? s.is.limits.map(r, {''field'': ''limits.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.limits[r]) == map || type(s.is.limits[r]) == list ? ''...'' : string(s.is.limits[r]))}) : []))})'
  - name: sizesWithFallback
    expression: variables.sizes.filter(s, has(s.is.fallback))
  - name: sizesWithCases
    expression: variables.sizes.filter(s, has(s.is.byInput))
  - name: listedSizes
    expression: |-
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 0, {'at': dyn(string(s.at) + '.fallback[0]'), 'is': s.is.fallback[0]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 1, {'at': dyn(string(s.at) + '.fallback[1]'), 'is': s.is.fallback[1]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 2, {'at': dyn(string(s.at) + '.fallback[2]'), 'is': s.is.fallback[2]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 3, {'at': dyn(string(s.at) + '.fallback[3]'), 'is': s.is.fallback[3]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 4, {'at': dyn(string(s.at) + '.fallback[4]'), 'is': s.is.fallback[4]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 5, {'at': dyn(string(s.at) + '.fallback[5]'), 'is': s.is.fallback[5]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 6, {'at': dyn(string(s.at) + '.fallback[6]'), 'is': s.is.fallback[6]}) +
      variables.sizesWithFallback.map(s, size(s.is.fallback) > 7, {'at': dyn(string(s.at) + '.fallback[7]'), 'is': s.is.fallback[7]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 0, {'at': dyn(string(s.at) + '.byInput[0]'), 'is': s.is.byInput[0]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 1, {'at': dyn(string(s.at) + '.byInput[1]'), 'is': s.is.byInput[1]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 2, {'at': dyn(string(s.at) + '.byInput[2]'), 'is': s.is.byInput[2]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 3, {'at': dyn(string(s.at) + '.byInput[3]'), 'is': s.is.byInput[3]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 4, {'at': dyn(string(s.at) + '.byInput[4]'), 'is': s.is.byInput[4]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 5, {'at': dyn(string(s.at) + '.byInput[5]'), 'is': s.is.byInput[5]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 6, {'at': dyn(string(s.at) + '.byInput[6]'), 'is': s.is.byInput[6]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 7, {'at': dyn(string(s.at) + '.byInput[7]'), 'is': s.is.byInput[7]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 8, {'at': dyn(string(s.at) + '.byInput[8]'), 'is': s.is.byInput[8]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 9, {'at': dyn(string(s.at) + '.byInput[9]'), 'is': s.is.byInput[9]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 10, {'at': dyn(string(s.at) + '.byInput[10]'), 'is': s.is.byInput[10]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 11, {'at': dyn(string(s.at) + '.byInput[11]'), 'is': s.is.byInput[11]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 12, {'at': dyn(string(s.at) + '.byInput[12]'), 'is': s.is.byInput[12]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 13, {'at': dyn(string(s.at) + '.byInput[13]'), 'is': s.is.byInput[13]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 14, {'at': dyn(string(s.at) + '.byInput[14]'), 'is': s.is.byInput[14]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 15, {'at': dyn(string(s.at) + '.byInput[15]'), 'is': s.is.byInput[15]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 16, {'at': dyn(string(s.at) + '.byInput[16]'), 'is': s.is.byInput[16]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 17, {'at': dyn(string(s.at) + '.byInput[17]'), 'is': s.is.byInput[17]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 18, {'at': dyn(string(s.at) + '.byInput[18]'), 'is': s.is.byInput[18]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 19, {'at': dyn(string(s.at) + '.byInput[19]'), 'is': s.is.byInput[19]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 20, {'at': dyn(string(s.at) + '.byInput[20]'), 'is': s.is.byInput[20]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 21, {'at': dyn(string(s.at) + '.byInput[21]'), 'is': s.is.byInput[21]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 22, {'at': dyn(string(s.at) + '.byInput[22]'), 'is': s.is.byInput[22]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 23, {'at': dyn(string(s.at) + '.byInput[23]'), 'is': s.is.byInput[23]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 24, {'at': dyn(string(s.at) + '.byInput[24]'), 'is': s.is.byInput[24]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 25, {'at': dyn(string(s.at) + '.byInput[25]'), 'is': s.is.byInput[25]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 26, {'at': dyn(string(s.at) + '.byInput[26]'), 'is': s.is.byInput[26]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 27, {'at': dyn(string(s.at) + '.byInput[27]'), 'is': s.is.byInput[27]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 28, {'at': dyn(string(s.at) + '.byInput[28]'), 'is': s.is.byInput[28]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 29, {'at': dyn(string(s.at) + '.byInput[29]'), 'is': s.is.byInput[29]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 30, {'at': dyn(string(s.at) + '.byInput[30]'), 'is': s.is.byInput[30]}) +
      variables.sizesWithCases.map(s, size(s.is.byInput) > 31, {'at': dyn(string(s.at) + '.byInput[31]'), 'is': s.is.byInput[31]})
  - name: listedAmounts
    expression: '(size(variables.listedSizes) > 500 ? [] : variables.listedSizes).map(s, {''at'': s.at, ''is'': s.is, ''amounts'': dyn((has(s.is.cpu) ? [{''field'': ''cpu'', ''resource'': ''cpu'', ''text'': (type(s.is.cpu) == map || type(s.is.cpu) == list ? ''...'' : string(s.is.cpu))}] : []) + (has(s.is.memory) ? [{''field'': ''memory'', ''resource'': ''memory'', ''text'': (type(s.is.memory) == map || type(s.is.memory) == list ? ''...'' : string(s.is.memory))}] : []) + (has(s.is.gpu) ? [{''field'': ''gpu'', ''resource'': ''nvidia.com/gpu'', ''text'': (type(s.is.gpu) == map || type(s.is.gpu) == list ? ''...'' : string(s.is.gpu))}] : []) + (has(s.is.sharedMemory) ? [{''field'': ''sharedMemory'', ''resource'': ''memory'', ''text'': (type(s.is.sharedMemory) == map || type(s.is.sharedMemory) == list ? ''...'' : string(s.is.sharedMemory))}] : []) + (has(s.is.oomRetry) ? [{''field'': ''oomRetry.maxMemory'', ''resource'': ''memory'', ''text'': (type(s.is.oomRetry.maxMemory) == map || type(s.is.oomRetry.maxMemory) == list ? ''...'' : string(s.is.oomRetry.maxMemory))}] : []) + (has(s.is.requests) ? s.is.requests.map(r, {''field'': ''requests.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.requests[r]) == map || type(s.is.requests[r]) == list ? ''...'' : string(s.is.requests[r]))}) : []) + (has(s.is.limits) ? s.is.limits.map(r, {''field'': ''limits.'' + string(r), ''resource'': string(r), ''text'': (type(s.is.limits[r]) == map || type(s.is.limits[r]) == list ? ''...'' : string(s.is.limits[r]))}) : []))})'
  - name: sourceFaults
    expression: |-
      object.kind != 'SizedRun' || size(['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline)) == 1 ? [] : ['spec.pipeline: ' +
        (size(['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline)) == 0 ? 'it names no source' : 'it has ' + ['inline', 'configMapRef', 'workflowTemplateRef', 'kubeflowRef'].filter(name, name in variables.spec.pipeline).join(' and ')) +
        '; set exactly one of inline, configMapRef, workflowTemplateRef, kubeflowRef']
  - name: nameFaults
    expression: |-
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(!a.field.matches('^(requests|limits)') ? '' :
      a.resource in {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'} ? '"' + a.resource + '" is not a resource name; did you mean ' + {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'}[a.resource] + '?' :
      !a.resource.matches('^(?:cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,5}[KMG]i|[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*/[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$') ? '"' + a.resource + '" is not a resource name; use cpu, memory, ephemeral-storage, hugepages-2Mi or a name with a domain, such as nvidia.com/gpu' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: grammarFaults
    expression: |-
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(size(a.text) <= 40 && a.text.matches('^[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[KMGTPE]i|[eE][+-]?[0-9]{1,2}|[numkMGTPE])?$') ? '' :
      a.text.matches('(?i)^ *auto *$') && !(a.field in ['cpu', 'memory', 'requests.cpu', 'requests.memory']) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' works only for cpu and memory, and not in limits; write an amount' :
      a.text == 'auto' ? '' :
      a.text.matches('(?i)^ *auto *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean auto?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]ib? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]b? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii().replace('K', 'k') + ' or ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *(v?cpus?|cores?|gpus?)? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + '?' :
      true ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: valueFaults
    expression: |-
      size(variables.grammarFaults) > 0 ? [] :
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.text == 'auto' || quantity(a.text).compareTo(quantity('0')) == 0 ? '' :
      a.text.startsWith('-') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is negative; write an amount of 0 or more' :
      quantity(a.text).compareTo(quantity('8Ei')) >= 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is too large for Kubernetes; write less than 8Ei' :
      a.resource.contains('/') && quantity(a.text).asApproximateFloat() != double(int(quantity(a.text).asApproximateFloat())) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a whole number; devices cannot be split, so write ' + string(int(quantity(a.text).asApproximateFloat()) + 1) :
      a.resource == 'cpu' && a.text.matches('[kKMGTPE]i?$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' has a unit of memory, which makes it a vast number of CPUs; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + (a.text.contains('M') ? 'm?' : '?') :
      a.resource.matches('^(memory|ephemeral-storage|hugepages-.*)$') && !a.text.matches('[kKMGTPE]i?$') && quantity(a.text).compareTo(quantity('1000000')) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + (a.text.endsWith('m') ? ' is in thousandths of a byte; did you mean ' : ' is in bytes; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Gi or ') + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Mi?' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: conflicts
    expression: |-
      size(variables.grammarFaults) > 0 ? [] :
      variables.amounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.field in ['cpu', 'memory'] && has(s.is.requests) && a.field in s.is.requests ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is short for requests.' + a.field + ', also set; keep one of them' :
      a.field == 'gpu' && s.amounts.exists(b, b.field != 'gpu' && b.resource == (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu')) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' counts ' + (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu') + ', also set in requests or limits; keep one of them' :
      a.text == 'auto' ? '' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above the limit "' + string(s.is.limits[a.resource]) + '"; lower it or raise the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && a.resource.matches('/|^hugepages-') && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' must equal the limit "' + string(s.is.limits[a.resource]) + '"; set only the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && a.resource == 'memory' && has(s.is.oomRetry) && quantity(a.text).compareTo(quantity(string(s.is.oomRetry.maxMemory))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above oomRetry.maxMemory "' + string(s.is.oomRetry.maxMemory) + '"; raise maxMemory' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: replicaFaults
    expression: 'has(variables.spec.resources) && has(variables.spec.resources.replicas) ? [''spec.resources.replicas: spec.resources leaves workloads alone; move it to spec.steps, under STEP or STEP/ROLE''] : []'
  - name: caseFaults
    expression: 'variables.sizesWithCases.exists(s, s.at == ''spec.resources'' && size(s.is.byInput) > 0) ? [''spec.resources.byInput: each step has inputs of its own; move it to spec.steps, under the step''] : []'
  - name: countFaults
    expression: 'size(variables.listedSizes) > 500 ? [''spec.steps: it has '' + string(size(variables.listedSizes)) + (size(variables.sizesWithCases) > 0 ? '' cases of byInput and fallback sizes, and a run may have 500; let them share a glob'' : '' fallback sizes, and a run may have 500; let steps share a list through a glob'')] : []'
  - name: nameFaultsInLists
    expression: |-
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(!a.field.matches('^(requests|limits)') ? '' :
      a.resource in {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'} ? '"' + a.resource + '" is not a resource name; did you mean ' + {'cpus': 'cpu', 'mem': 'memory', 'storage': 'ephemeral-storage', 'ephemeralstorage': 'ephemeral-storage', 'gpu': 'nvidia.com/gpu', 'gpus': 'nvidia.com/gpu', 'nvidia.com/gpus': 'nvidia.com/gpu', 'nvidia/gpu': 'nvidia.com/gpu', 'amd.com/gpus': 'amd.com/gpu'}[a.resource] + '?' :
      !a.resource.matches('^(?:cpu|memory|ephemeral-storage|hugepages-[1-9][0-9]{0,5}[KMG]i|[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*/[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)$') ? '"' + a.resource + '" is not a resource name; use cpu, memory, ephemeral-storage, hugepages-2Mi or a name with a domain, such as nvidia.com/gpu' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: grammarFaultsInLists
    expression: |-
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(size(a.text) <= 40 && a.text.matches('^[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[KMGTPE]i|[eE][+-]?[0-9]{1,2}|[numkMGTPE])?$') ? '' :
      a.text.matches('(?i)^ *auto *$') && !(a.field in ['cpu', 'memory', 'requests.cpu', 'requests.memory']) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' works only for cpu and memory, and not in limits; write an amount' :
      a.text == 'auto' ? '' :
      a.text.matches('(?i)^ *auto *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean auto?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]ib? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *[kmgtp]b? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii().replace('K', 'k') + ' or ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + a.text.find('[A-Za-z]').upperAscii() + 'i?' :
      a.text.matches('(?i)^ *[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+) *(v?cpus?|cores?|gpus?)? *$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + '?' :
      true ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a Kubernetes quantity; write a number with an optional unit, such as 2, 500m, 32G or 1.5Gi' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: valueFaultsInLists
    expression: |-
      size(variables.grammarFaultsInLists) > 0 ? [] :
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.text == 'auto' || quantity(a.text).compareTo(quantity('0')) == 0 ? '' :
      a.text.startsWith('-') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is negative; write an amount of 0 or more' :
      quantity(a.text).compareTo(quantity('8Ei')) >= 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is too large for Kubernetes; write less than 8Ei' :
      a.resource.contains('/') && quantity(a.text).asApproximateFloat() != double(int(quantity(a.text).asApproximateFloat())) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is not a whole number; devices cannot be split, so write ' + string(int(quantity(a.text).asApproximateFloat()) + 1) :
      a.resource == 'cpu' && a.text.matches('[kKMGTPE]i?$') ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' has a unit of memory, which makes it a vast number of CPUs; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + (a.text.contains('M') ? 'm?' : '?') :
      a.resource.matches('^(memory|ephemeral-storage|hugepages-.*)$') && !a.text.matches('[kKMGTPE]i?$') && quantity(a.text).compareTo(quantity('1000000')) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + (a.text.endsWith('m') ? ' is in thousandths of a byte; did you mean ' : ' is in bytes; did you mean ' + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Gi or ') + a.text.find('[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)') + 'Mi?' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  - name: conflictsInLists
    expression: |-
      size(variables.grammarFaultsInLists) > 0 ? [] :
      variables.listedAmounts.map(s, s.amounts
        .map(a, {'a': a, 'fault': dyn(a.field in ['cpu', 'memory'] && has(s.is.requests) && a.field in s.is.requests ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is short for requests.' + a.field + ', also set; keep one of them' :
      a.field == 'gpu' && s.amounts.exists(b, b.field != 'gpu' && b.resource == (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu')) ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' counts ' + (has(s.is.gpuResource) ? s.is.gpuResource : 'nvidia.com/gpu') + ', also set in requests or limits; keep one of them' :
      a.text == 'auto' ? '' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above the limit "' + string(s.is.limits[a.resource]) + '"; lower it or raise the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && has(s.is.limits) && a.resource in s.is.limits && a.resource.matches('/|^hugepages-') && quantity(a.text).compareTo(quantity(string(s.is.limits[a.resource]))) < 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' must equal the limit "' + string(s.is.limits[a.resource]) + '"; set only the limit' :
      (a.field in ['cpu', 'memory'] || a.field.startsWith('requests.')) && a.resource == 'memory' && has(s.is.oomRetry) && quantity(a.text).compareTo(quantity(string(s.is.oomRetry.maxMemory))) > 0 ? '"' + (size(a.text) > 40 ? '...' : a.text.replace('\n', ' ')) + '"' + ' is above oomRetry.maxMemory "' + string(s.is.oomRetry.maxMemory) + '"; raise maxMemory' :
      '')})
        .filter(f, f.fault != '')
        .map(f, s.at + '.' + f.a.field + ': ' + f.fault).join('; '))
      .filter(faults, faults != '')
  validations:
  - expression: size(variables.sourceFaults) == 0
    messageExpression: string(variables.sourceFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.nameFaults) == 0
    messageExpression: string(variables.nameFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.grammarFaults) == 0
    messageExpression: string(variables.grammarFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.valueFaults) == 0
    messageExpression: string(variables.valueFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.conflicts) == 0
    messageExpression: string(variables.conflicts[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.replicaFaults) == 0
    messageExpression: string(variables.replicaFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.caseFaults) == 0
    messageExpression: string(variables.caseFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.countFaults) == 0
    messageExpression: string(variables.countFaults[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.nameFaultsInLists) == 0
    messageExpression: string(variables.nameFaultsInLists[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.grammarFaultsInLists) == 0
    messageExpression: string(variables.grammarFaultsInLists[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.valueFaultsInLists) == 0
    messageExpression: string(variables.valueFaultsInLists[0])
    message: a size is not valid; `pipefit validate` says why
  - expression: size(variables.conflictsInLists) == 0
    messageExpression: string(variables.conflictsInLists[0])
    message: a size is not valid; `pipefit validate` says why
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sizes.pipefit.dev
spec:
  policyName: sizes.pipefit.dev
  validationActions:
  - Deny
