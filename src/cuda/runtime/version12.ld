/* CUDA 12's other names for calls that are served. */
cudaEventElapsedTime_v2 = cudaEventElapsedTime;
cudaMemAdvise = cudaMemPrefetchAsync;
cudaMemAdvise_v2 = cudaMemPrefetchAsync;
cudaMemPrefetchAsync_v2 = cudaMemPrefetchAsync;
cudaMemPrefetchAsync_v2_ptsz = cudaMemPrefetchAsync;
cudaStreamGetCaptureInfo_v2_ptsz = cudaStreamGetCaptureInfo_v2;
cudaThreadExit = cudaDeviceReset;
cudaThreadGetCacheConfig = cudaDeviceGetCacheConfig;
cudaThreadGetLimit = cudaDeviceGetLimit;
cudaThreadSetCacheConfig = cudaDeviceSetCacheConfig;
cudaThreadSetLimit = cudaDeviceSetLimit;
cudaThreadSynchronize = cudaDeviceSynchronize;
